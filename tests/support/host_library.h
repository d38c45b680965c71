#pragma once

#include <dlfcn.h>
#include <err.h>
#include <link.h>

/* Where this machine keeps a shared library. Exits if it has none. */
static inline const char *host_library(const char *name)
{
    void *library = dlopen(name, RTLD_LAZY);
    struct link_map *map;

    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0)
        errx(1, "%s", dlerror());
    return map->l_name;
}
