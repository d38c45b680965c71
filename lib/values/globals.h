/* The values of globals, statics and thread-local variables. These call dwarf_try() themselves. */
#pragma once

#include "lib/frames/model.h"

/* Adds the module's variables of this name to a list, as inquest_find_globals() gives it. */
void globals_add_named(struct frame_model *model, struct module *module, const char *name,
                       const struct inquest_global **list);

/* The module's variable whose symbol holds a run-time address, or NULL. If the program has a copy
 * of it, this is the copy. */
const struct inquest_global *global_at(struct frame_model *model, struct module *module,
                                       uint64_t address);

/* If the program's variable at the address is a copy of a library's: that one's address. Else 0. */
uint64_t global_original(struct module_map *map, uint64_t address);
