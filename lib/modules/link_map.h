/* The dynamic linker's list of modules. */
#pragma once

#include "lib/modules/discovery.h"

/* As link_map_each(), for a program that has a struct r_debug but no DT_DEBUG to point at it. */
void link_map_each_from(struct module_map *map, uint64_t r_debug,
                        void (*visit)(struct module_map *map, const struct link_map_entry *entry));
