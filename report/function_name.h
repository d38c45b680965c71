/* What a signature makes of a function's name. */
#pragma once

enum { MAX_PLAIN_NAME = 512 };

/* The name without what varies between compilers and builds: parameters, template arguments, ABI
 * tags, clone suffixes, and the numbers of lambdas and closures. */
void plain_name(const char *name, char plain[MAX_PLAIN_NAME]);
