/* Evidence for and against a frame. */
#pragma once

#include "lib/unwind/frame.h"

/* The words above a frame that are worth searching for a return address. */
struct scan_bounds {
    uint64_t start, end;
};
struct scan_bounds scan_bounds_of(struct unwinder *unwinder, const struct frame *frame);

/* Code that a call or a signal returns to, on a stack that has not grown. With `look_further`, the
 * caller of an interrupted frame must have a plausible caller in turn. */
bool caller_is_plausible(struct unwinder *unwinder, const struct frame *frame,
                         const struct frame *caller, bool look_further);

/* Does a return address above the frame lead into a function that has no caller? */
bool bottom_is_further_up(struct unwinder *unwinder, const struct frame *frame);

/* Is a return address of zero the end of the stack, rather than damage? */
bool ends_with_null_return(struct unwinder *unwinder, const struct frame *frame,
                           const struct frame *caller);

/* Could the call that `caller` is in have led to `frame`? */
enum reach call_leads_to(struct unwinder *unwinder, const struct frame *caller,
                         const struct frame *frame);

/* Walks on from a guessed caller, and looks for what a stale return address would lead to. */
bool guess_holds_up(struct unwinder *unwinder, const struct frame *frame,
                    const struct frame *caller);
