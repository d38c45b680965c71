/* For the ways of finding modules. A module is an ELF image that lies in memory as a loader would
 * put it. Where its header was not dumped, NT_FILE or the link map has to stand in for that. */
#pragma once

#include "lib/modules/module.h"

/* The path of a module for which the core has no name. */
#define UNKNOWN_PATH "[unknown]"

/* A nameless module that is not in the map yet. NULL when out of memory. */
struct module *module_create(struct module_map *map);
/* Fills in the layout, bias, extent and identity from an ELF header dumped at `address`. */
bool module_read_header(struct module_map *map, struct module *module, uint64_t address);
/* Takes the layout and the extent that follows from it and the bias. */
void module_set_layout(const struct module_map *map, struct module *module,
                       const struct elf_layout *layout);
/* The value of a tag in the module's dumped dynamic section, or 0. */
uint64_t module_dynamic_value(struct module_map *map, const struct module *module, uint64_t tag);
/* Refuses a module that is empty, or that lies partly in another. */
bool module_map_add(struct module_map *map, struct module *module);
/* Is the mapping a segment of a known module, or the padding between two? */
bool module_map_covers(const struct module_map *map, const struct file_mapping *file);

/* In the order in which they are tried. Each adds only what those before it did not find. */
void modules_from_headers(struct module_map *map);
void modules_from_file_note(struct module_map *map);
void module_map_find_program(struct module_map *map);
void modules_from_link_map(struct module_map *map);
