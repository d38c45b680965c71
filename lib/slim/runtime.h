/* Finds the dynamic linker. */
#pragma once

#include "lib/modules/module.h"

bool module_is_loader(const struct module_map *map, const struct module *module);
