/* Follows a floating-point or vector register up a stack. The unwinder leaves these out, since no
 * walk needs them. */
#pragma once

#include "lib/unwind/frame.h"

/* The first run that has the register, starting at this one; or NULL. */
const struct float_run *float_run_find(const struct float_run *run, unsigned number);

/* These take a DWARF number, and leave `value->size` 0 where the value is not known. */

/* The value in a thread's innermost frame. */
void float_register_read(const struct arch *arch, const struct thread_note *thread, unsigned number,
                         struct inquest_value *value);

/* Turns the value in `frame` into the value in `caller`. */
void float_register_step(struct unwinder *unwinder, const struct frame *frame,
                         const struct frame *caller, unsigned number, struct inquest_value *value);
