/* Return addresses that follow no call. A runtime may have planted one on purpose, or something
 * may have overwritten the real one. */
#pragma once

#include "lib/unwind/frame.h"

/* If no call precedes a frame's return address, makes it a frame at that very instruction. */
bool frame_mark_if_planted(struct unwinder *unwinder, struct frame *frame);

/* Is the frame in one of the functions that a runtime is known to inject calls to? */
bool frame_is_injected(struct unwinder *unwinder, const struct frame *frame);

/* For a return address that a table gave, but that follows no call: decides whether it is a signal
 * trampoline, the bottom of a stack, or damage. For damage, `caller` becomes a frame at no code. */
void classify_uncalled_return(struct unwinder *unwinder, struct frame *caller);
