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

static inline bool die_number(Dwarf_Die *die, unsigned attribute, uint64_t *number)
{
    Dwarf_Attribute found;
    return dwarf_formudata(dwarf_attr(die, attribute, &found), number) == 0;
}

/* That of its unit; 0 if the unit names none, as one that dwz has made may not. */
static inline uint64_t die_language(Dwarf_Die *die)
{
    uint64_t language = 0;
    Dwarf_Die root;

    if (dwarf_diecu(die, &root, NULL, NULL))
        die_number(&root, DW_AT_language, &language);
    return language;
}

static inline bool language_is_c(uint64_t language)
{
    enum { LANGUAGE_C17 = 0x2c, LANGUAGE_C23 = 0x3e };

    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == LANGUAGE_C17 || language == LANGUAGE_C23;
}

static inline bool language_is_cxx(uint64_t language)
{
    enum { LANGUAGE_CXX17 = 0x2a, LANGUAGE_CXX20, LANGUAGE_CXX23 = 0x3a };

    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == LANGUAGE_CXX17 || language == LANGUAGE_CXX20 || language == LANGUAGE_CXX23;
}

static inline bool tag_is_block(int tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}
