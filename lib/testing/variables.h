/* Single variables of a process's environment. Each function gives a value in the map's arena, or
 * NULL. */
#pragma once

#include "lib/modules/module.h"

/* As the program was started with it. */
const char *variable_at_start(struct module_map *map, const char *name);
/* As setenv() has left it. NULL too if it is still the one that the program was started with. */
const char *variable_set_since(struct module_map *map, const char *name);
