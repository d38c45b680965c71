/* Finds the dynamic linker, and the C library's variables. */
#pragma once

#include "lib/modules/module.h"

bool module_is_loader(const struct module_map *map, const struct module *module);

/* The run-time address of a variable; 0 if the module's files do not name it. */
uint64_t module_variable(struct module_map *map, struct module *module, const char *name);
