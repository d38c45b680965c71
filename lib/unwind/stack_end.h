/* How far a stack goes on above a frame. */
#pragma once

#include "lib/unwind/frame.h"

/* The words above a frame that are worth searching for a return address. */
struct scan_bounds {
    uint64_t start, end;
};
struct scan_bounds scan_bounds_of(struct unwinder *unwinder, const struct frame *frame);

/* Does one of those words pass the test, taken as a return address? */
bool any_code_pointer_above(struct unwinder *unwinder, const struct frame *frame,
                            bool (*test)(struct unwinder *unwinder, struct site *site));

/* The stack that the kernel made for the program. */
bool is_on_main_stack(const struct unwinder *unwinder, const struct frame *frame);

/* Does a return address above the frame lead into a function that has no caller? */
bool bottom_is_further_up(struct unwinder *unwinder, const struct frame *frame);

/* Is a return address of zero the end of the stack, rather than damage? */
bool ends_with_null_return(struct unwinder *unwinder, const struct frame *frame,
                           const struct frame *caller);
