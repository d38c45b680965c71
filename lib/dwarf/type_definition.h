#pragma once

#include "lib/dwarf/debug_info.h"

typedef void definition_visitor(void *context, Dwarf_Die *die, uint64_t name_hash);

/* Visits each named struct, class and union that the unit with this root defines. */
void unit_visit_definitions(struct debug_info *info, Dwarf_Die *root, definition_visitor *visit,
                            void *context);
