/* The text that a call to a printf-like function made, for when the function kept no copy of it. */
#pragma once

#include "lib/triage/calls/call_arguments.h"

/* `format` is the number of that argument. A conversion whose value is lost stays as it is written,
 * and sets `*has_gaps`. NULL if the format itself is lost. */
const char *call_format(const struct call_arguments *arguments, unsigned format, bool *has_gaps);
