/* Evidence for and against a frame. */
#pragma once

#include "lib/unwind/frame.h"

/* Is the caller at code that a call or a signal returns to, and no lower on the stack? With
 * `look_further`, the caller of an interrupted frame must have a plausible caller in turn. */
bool caller_is_plausible(struct unwinder *unwinder, const struct frame *frame,
                         const struct frame *caller, bool look_further);

/* Could the call that `caller` is in have led to `frame`? */
enum reach call_leads_to(struct unwinder *unwinder, const struct frame *caller,
                         const struct frame *frame);

/* Walks on from a guessed caller. False if the walk goes wrong, as it does from a stale address. */
bool guess_is_confirmed(struct unwinder *unwinder, const struct frame *frame,
                        const struct frame *caller);
