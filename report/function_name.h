/* What a signature and a title make of a function's name. */
#pragma once

#include <stddef.h>

enum { MAX_PLAIN_NAME = 512 };

/* The name without what varies between compilers and builds: parameters, template arguments, ABI
 * tags, suffixes, stamps, hashes, and the numbers of lambdas and closures. An OpenMP region has the
 * name of the function that it is in. `file` is the function's source, and may be NULL. */
void plain_name_in(const char *name, const char *file, char plain[MAX_PLAIN_NAME]);

static inline void plain_name(const char *name, char plain[MAX_PLAIN_NAME])
{
    plain_name_in(name, NULL, plain);
}
