/* Knows the C library by the name of its file. */
#pragma once

#include "lib/base/array.h"

#include <fnmatch.h>
#include <string.h>

/* True also for the threads library, where that is a file of its own. */
static inline bool path_is_libc(const char *path)
{
    static const char *const patterns[] = {"libc.so*", "libc-[0-9]*", "libc.musl*", "ld-musl*",
                                           "libpthread[.-]*"};

    for (size_t i = 0; i < LENGTH(patterns); i++)
        if (fnmatch(patterns[i], basename(path), 0) == 0)
            return true;
    return false;
}
