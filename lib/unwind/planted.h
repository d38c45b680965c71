/* Return addresses that follow no call. A runtime may have planted one on purpose, or something
 * may have overwritten the real one. */
#pragma once

#include "lib/unwind/frame.h"

/* If no call precedes a frame's return address, makes it a frame at that very instruction. */
bool frame_mark_if_planted(struct unwinder *unwinder, struct frame *frame);

/* Is the frame in one of the functions that a runtime is known to inject calls to? */
bool frame_is_injected(struct unwinder *unwinder, const struct frame *frame);

/* Decides what a caller is that a table gave, but that no call precedes: a signal trampoline, the
 * bottom of a stack, or damage. Damage is left as a frame at no code. */
void classify_uncalled_return(struct unwinder *unwinder, struct frame *caller);
