/* .dwp files: many split units in one, with an index that says which slices belong to each. */
#pragma once

#include "lib/dwarf/debug_info.h"

/* Looks for the image's package on first use. Returns it if it has the unit, with `parts` set. */
const struct elf_file *dwarf_package_slice(struct debug_info *info, uint64_t unit_id,
                                           struct dwarf_part *parts);

/* The same for a type unit, in a package that has been found. */
bool dwarf_package_slice_type(struct debug_info *info, uint64_t signature,
                              struct dwarf_part *parts);

/* From the package if the unit is in one, else from its .dwo file. */
struct bytes split_unit_location_lists(struct unit *unit, bool is_dwarf_5);
