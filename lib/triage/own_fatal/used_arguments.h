/* Which of its arguments a function passes on to other functions. */
#pragma once

#include "lib/triage/calls/call_arguments.h"

enum { MAX_ARGUMENTS = 8 };

/* Bit 0 of each mask is for the first argument. `used_by_callee` is the result for the call that
 * the function is in. It may also find that the function is variadic, and marks it so. */
unsigned used_arguments(struct call_arguments *arguments, unsigned used_by_callee);
