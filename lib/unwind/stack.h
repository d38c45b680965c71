/* Whole stacks, with runaway recursion folded. */
#pragma once

#include "lib/unwind/frame.h"

/* Allocated in the unwinder's arena. NULL when out of memory. */
const struct inquest_stack *stack_walk(struct unwinder *unwinder, const struct frame *innermost);
