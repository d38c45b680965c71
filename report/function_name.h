/* What a signature makes of a function's name. */
#pragma once

#include "report/json_value.h"

enum { MAX_PLAIN_NAME = 512 };

/* The name without what varies between compilers and builds: parameters, template arguments, ABI
 * tags, clone suffixes, and the numbers of lambdas and closures. */
void plain_name(const char *name, char plain[MAX_PLAIN_NAME]);

/* Is the frame in a system library, or a language's standard library or runtime? */
bool frame_is_runtime(json_object *frame);
