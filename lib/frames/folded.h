/* The functions that an address belongs to. There are several where identical ones have been folded
 * into one piece of code, and each tool leaves other traces of that:
 *
 *   gold's --icf     every function keeps its DIE and its lines, all at the one address
 *   lld's --icf      they keep their symbols and lines, but only one DIE has an address
 *   gcc's -fipa-icf  they keep their symbols and DIEs, but only one has an address, or lines;
 *                    an exported one becomes a stub that jumps to that one
 *
 * An alias is a second symbol with no definition of its own, and does not count. */
#pragma once

#include "lib/dwarf/debug_info.h"

enum { MAX_FOLDED = 64 };

/* Any part may be missing. */
struct folded_function {
    struct unit *unit;
    Dwarf_Die die;
    const struct line_row *row; /* its own, for the address */
    const char *symbol;
    bool is_stub;
};

/* Returns how many there are: at least one, if only an empty one. One function may be there twice.
 * `unit` is debug_info_unit()'s, and may be NULL. */
size_t functions_at(struct image *image, struct unit *unit, uint64_t address,
                    struct folded_function functions[MAX_FOLDED]);
