/* For the ways of finding modules: NT_FILE, the link map, and the auxiliary vector. */
#pragma once

#include "lib/modules/module.h"

/* A module that is not in the map yet. NULL when out of memory. */
struct module *module_create(struct module_map *map, const char *path);
/* Fills in the layout, bias, extent and identity from an ELF header dumped at `address`. */
bool module_read_header(struct module_map *map, struct module *module, uint64_t address);
/* Takes the layout and the extent that follows from it and the bias. */
void module_set_layout(const struct module_map *map, struct module *module,
                       const struct elf_layout *layout);
/* Refuses a module that is empty, or that lies partly in another. */
bool module_map_add(struct module_map *map, struct module *module);

void modules_from_file_note(struct module_map *map);
void modules_from_link_map(struct module_map *map);
