/* An image's DWARF, opened one compilation unit at a time. */
#pragma once

#include "lib/base/table.h"
#include "lib/modules/image.h"
#include "lib/symbols/line_table.h"

struct debug_info {
    struct image *image;
    struct dwarf_data data, supplement;
    struct range_index listed,
        unlisted; /* units by address: from .debug_aranges; and all of them */
    bool unlisted_indexed;
    struct table units; /* by the offset of their header */
    struct dwarf_package *package;
};

struct unit {
    struct debug_info *info;
    Dwarf_Die root; /* of the split unit, if there is one */
    struct line_table lines;
    /* Functions by address: first only those outside other functions, then, if need be, all. */
    struct range_index functions;
    enum { INDEX_NONE, INDEX_OUTER, INDEX_ALL } indexed;

    struct dwarf_data split;
    const struct elf_file *file; /* that holds its DIEs */
    uint64_t base_address;       /* for a split unit's range lists */
    const char *lacking;         /* the path of a .dwo file that was not found */
};

/* NULL if the image has no usable DWARF. */
struct debug_info *debug_info_of(struct image *image);

/* NULL if no unit holds the address. */
struct unit *debug_info_unit(struct debug_info *info, uint64_t address);

/* These look at the DIE alone. libdw's "integrating" calls would open a skeleton's .dwo file. */
const char *die_string(Dwarf_Die *die, unsigned attribute);
bool die_number(Dwarf_Die *die, unsigned attribute, uint64_t *number);
