/* Evidence for and against a frame. */
#pragma once

#include "lib/unwind/frame.h"

/* Code that a call or a signal returns to, on a stack that has not grown. With `look_further`, the
 * caller of an interrupted frame must have a plausible caller in turn. */
bool caller_is_plausible(struct unwinder *unwinder, const struct frame *frame,
                         const struct frame *caller, bool look_further);

/* Could the call that `caller` is in have led to `frame`? */
enum reach call_leads_to(struct unwinder *unwinder, const struct frame *caller,
                         const struct frame *frame);

/* Walks on from a guessed caller, and looks for what a stale return address would lead to. */
bool guess_holds_up(struct unwinder *unwinder, const struct frame *frame,
                    const struct frame *caller);
