/* Knows the C library and the dynamic loader by the names of their files. */
#pragma once

#include "lib/base/known_code.h"

#include <string.h>

/* True also for the threads library, where that is a file of its own. */
static inline bool path_is_libc(const char *path)
{
    return text_matches_any(basename(path), WORDS("libc.so*", "libc-[0-9]*", "libc.musl*",
                                                  "ld-musl*", "libpthread[.-]*"));
}

static inline bool path_is_loader(const char *path)
{
    return text_matches_any(basename(path),
                            WORDS("ld-linux*", "ld-musl*", "ld-[0-9]*.so*", "ld.so*", "ld64.so*"));
}
