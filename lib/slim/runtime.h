/* Finds the C library and its variables. */
#pragma once

#include "lib/modules/module.h"

bool module_is_loader(const struct module_map *map, const struct module *module);
/* True also for the threads library, where that is apart. */
bool module_is_libc(const struct module *module);

/* The run-time address of a variable; 0 if the module's files do not name it. */
uint64_t module_variable(struct module_map *map, struct module *module, const char *name);
