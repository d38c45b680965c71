/* The names that a core has for a module, and which of them reports show. */
#pragma once

#include "lib/modules/module.h"

/* Takes the kernel's name from an NT_FILE entry, which may be NULL. */
void module_set_mapping(struct module_map *map, struct module *module,
                        const struct file_mapping *file);
/* Takes the name that the process loaded it by, which may be empty. */
void module_set_loaded_path(struct module_map *map, struct module *module, const char *path);
/* NULL if it has none, or if that was not dumped. */
const char *module_soname(struct module_map *map, const struct module *module);

/* Once all modules are known, names those that the link map did not. */
void module_map_complete_names(struct module_map *map);
