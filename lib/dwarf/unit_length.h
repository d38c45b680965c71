/* The length with which each unit of a DWARF section starts. */
#pragma once

#include "notes/bytes.h"

enum { LONGEST_UNIT_LENGTH = 12 };

/* Takes one unit from a section. */
static inline struct bytes dwarf_take_unit(struct bytes *section, size_t *offset_size)
{
    uint64_t length = bytes_u32(section);

    *offset_size = length == UINT32_MAX ? 8 : 4;
    return bytes_take(section, length == UINT32_MAX ? bytes_unsigned(section, 8) : length);
}

/* The section's end, if the length leads past it. */
static inline size_t dwarf_unit_end(struct bytes section, uint64_t offset)
{
    struct bytes rest = bytes_from(section, offset);
    size_t offset_size;

    dwarf_take_unit(&rest, &offset_size);
    return bytes_left(&section) - bytes_left(&rest);
}
