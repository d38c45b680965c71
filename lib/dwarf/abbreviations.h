/* Inflates .debug_abbrev only as far as the units whose heads have been reached need it. */
#pragma once

#include "lib/dwarf/lazy_section.h"

/* A zeroed one has seen no unit. */
struct abbreviations_reached {
    size_t unit_count;
    uint64_t last_table; /* the offset of the furthest that they use */
};

/* False if the section is damaged, or memory has run out. */
bool abbreviations_reach(struct abbreviations_reached *reached, struct lazy_section *abbreviations,
                         const struct lazy_section *info);
