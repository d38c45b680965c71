/* The type units of split DWARF. They lie in sections or slices apart from the unit that uses them,
 * so libdw does not see them. Each is opened when a type in it is first wanted. */
#pragma once

#include "lib/dwarf/debug_info.h"

/* `handle` is that of the split unit, or split type unit, which refers to the type. */
bool split_type_find(struct debug_info *info, const Dwarf *handle, uint64_t signature,
                     Dwarf_Die *type);
