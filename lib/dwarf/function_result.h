/* Where a function leaves its result. Call this within dwarf_try(). */
#pragma once

#include "lib/dwarf/types.h"

/* By the calling convention, whether or not the function keeps to it. */
struct inquest_result function_result(struct debug_info *info, Dwarf_Die function);

/* An optimiser that sees every call of a function may drop its result, or part of it, or move it to
 * other registers, and need not record that. True only if this one is safe from that. `entry` is
 * the link-time address at which it starts. */
bool function_keeps_convention(struct debug_info *info, Dwarf_Die function, uint64_t entry);
