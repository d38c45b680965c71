/* Before version 17, clang names every OpenMP region and task alike, such as ".omp_outlined..2". */
#pragma once

#include "lib/dwarf/debug_info.h"

/* If `name` is such a one, finds the function in whose source the region lies: the last that starts
 * before it. */
bool openmp_region_parent(struct debug_info *info, Dwarf_Die region, const char *name,
                          Dwarf_Die *parent);
