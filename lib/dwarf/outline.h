/* The children of a DIE that can hold declarations, listed once. clang and rustc write no links
 * between siblings, so each step to the next one takes libdw through all that lies between. */
#pragma once

#include "lib/dwarf/debug_info.h"

struct outline {
    const uint8_t *end; /* just past the parent's last descendant; NULL if that is not known */
    size_t count;
    void *children[]; /* the addresses of its functions, and of all that have children */
};

/* Never NULL, but empty when out of memory. */
const struct outline *die_outline(struct debug_info *info, Dwarf_Die *parent);

static inline Dwarf_Die outline_child(const struct outline *outline, const Dwarf_Die *parent,
                                      size_t index)
{
    return (Dwarf_Die){.addr = outline->children[index], .cu = parent->cu};
}

/* Moves from `parent` to its child that is, or holds, the goal. */
void die_step_toward(struct debug_info *info, Dwarf_Die *parent, const Dwarf_Die *goal);
