/* Split DWARF: a skeleton unit's DIEs are in a .dwo file, or in a .dwp package of those. */
#pragma once

#include "lib/dwarf/debug_info.h"

/* If the unit is a skeleton, finds its split unit and makes that the root. */
void unit_follow_skeleton(struct unit *unit);

/* As dwarf_ranges(), for a DIE of any unit. */
ptrdiff_t unit_die_ranges(const struct unit *unit, Dwarf_Die *die, ptrdiff_t next, Dwarf_Addr *base,
                          Dwarf_Addr *start, Dwarf_Addr *end);
