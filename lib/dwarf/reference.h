/* References between DIEs. libdw's own calls must not be used to follow one: the target may lie in
 * a part of .debug_info that is not inflated yet. */
#pragma once

#include "lib/dwarf/debug_info.h"

enum { MAX_ORIGINS = 16 };

/* Finds the DIE that an attribute of any form refers to. `target` may be `die` itself, and is
 * left alone on failure. */
bool die_follow(struct debug_info *info, Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);

/* Moves to the DIE that this one is an instance or the definition of. */
static inline bool die_follow_origin(struct debug_info *info, Dwarf_Die *die)
{
    return die_follow(info, die, DW_AT_abstract_origin, die) ||
           die_follow(info, die, DW_AT_specification, die);
}

/* Moves through origins to the first DIE that has the attribute, starting with this one. */
bool die_inherit(struct debug_info *info, Dwarf_Die *die, unsigned attribute);

/* NULL if the DIE itself has no such string. libdw's own call gives one that may not be there yet.
 */
const char *die_string(const struct debug_info *info, Dwarf_Die *die, unsigned attribute);

/* An offset into another section, or an index, whether or not libdw was given that section. */
bool die_offset(Dwarf_Die *die, unsigned attribute, uint64_t *offset);

/* An expression or block. It has failed if the attribute is absent, or of another form. */
struct bytes die_block(const struct debug_info *info, Dwarf_Die *die, unsigned attribute);
