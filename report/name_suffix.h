/* What compilers and linkers append to a function's name, as in "parse.isra.0.cold". */
#pragma once

#include <stddef.h>

/* The length of the name without that. `file` is the function's source, and may be NULL. */
size_t name_length_without_suffix(const char *name, const char *file);
