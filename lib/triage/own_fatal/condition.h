/* Tells a check's condition from the other literals that its macro passes. */
#pragma once

#include "lib/triage/calls/call_arguments.h"

/* Is it __PRETTY_FUNCTION__, as in "void shop::pay(int) const"? */
bool is_pretty_function(const char *text);

/* The condition among the arguments from `first` on, which hold `place` too; or NULL. */
const char *check_condition(const struct call_arguments *arguments, unsigned first,
                            struct passed_place place, const struct inquest_named_frame *caller);
