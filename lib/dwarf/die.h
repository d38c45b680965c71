/* Attributes of one DIE, without those that it inherits: libdw's "integrating" calls would open a
 * skeleton's .dwo file. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

enum { MAX_DIE_NESTING = 64 };

#define FOR_EACH_CHILD(child, parent)                           \
    for (int more_ = dwarf_child(parent, &(child)); more_ == 0; \
         more_ = dwarf_siblingof(&(child), &(child)))

static inline bool die_has(Dwarf_Die *die, unsigned attribute)
{
    return dwarf_hasattr(die, attribute);
}

static inline bool die_low_pc(Dwarf_Die *die, uint64_t *address)
{
    return dwarf_lowpc(die, address) == 0;
}

static inline const char *die_string(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr(die, attribute, &found));
}

static inline bool die_number(Dwarf_Die *die, unsigned attribute, uint64_t *number)
{
    Dwarf_Attribute found;
    return dwarf_formudata(dwarf_attr(die, attribute, &found), number) == 0;
}

static inline bool tag_is_block(int tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}
