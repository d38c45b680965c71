/* What a unit's DW_AT_producer says of the compiler. Call these within dwarf_try(). */
#pragma once

#include "lib/dwarf/debug_info.h"

/* Each takes any DIE of the unit. */
bool die_is_by_gcc(const struct debug_info *info, Dwarf_Die die);
/* Was its code made by gcc's link-time optimiser? */
bool die_is_by_gcc_lto(const struct debug_info *info, Dwarf_Die die);

/* Takes a function with code. False may only mean that the compiler does not say. */
bool function_is_unoptimised(const struct debug_info *info, Dwarf_Die function);
