/* The dynamic linker's list of modules. */
#pragma once

#include "lib/modules/discovery.h"

struct link_map_entry {
    uint64_t bias, dynamic;
    const char *path;
    uint64_t address; /* of the entry itself */
};

typedef void link_map_visitor(void *context, const struct link_map_entry *entry);

/* Calls `visit` for each entry that has a name. Reading the list also marks the pages that a
 * debugger needs. */
void link_map_each(struct module_map *map, link_map_visitor *visit, void *context);
/* The same, for a program that has a struct r_debug but no DT_DEBUG to point at it. */
void link_map_each_from(struct module_map *map, uint64_t r_debug, link_map_visitor *visit,
                        void *context);

/* Discovery reads no more of the list than is cheap. This reads it all, once, for the names. */
void link_map_name_the_rest(struct module_map *map);
