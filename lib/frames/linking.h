/* What can be told, from files alone, of where a call by name from one module to another leads. */
#pragma once

#include "lib/files/image.h"

/* The modules of a process, any of which may define a function that another calls by name. */
struct linked_images {
    const char *program; /* its path; may be NULL */
    size_t count;
    /* Seeks the module's binary only. May return NULL, but sets `path` in any case. */
    struct image *(*open)(const void *context, size_t index, const char **path);
    const void *context;
};

/* NULL if no module exports the symbol, or several do, or one whose files are missing might. */
struct image *only_exporter(const struct linked_images *images, const char *symbol);

/* Is it a function of the C or C++ library that never ends in a jump to anybody else's code? */
bool function_stays_in_libc(const char *symbol);
