/* DWARF gives a float's size and name, but not its format. */
#include "lib/dwarf/types.h"

/* POWER has two kinds of long double, and only an attribute of the file says which it has. */
static bool has_quad_long_double(const struct image *image)
{
    enum { FLOAT_ABI_TAG = 4, LONG_DOUBLE_BITS = 3 << 2, IEEE = 3 << 2, FIRST_TAG_AT = 14 };
    const struct elf_section *section =
        elf_file_section(image->binary ? image->binary : image->debug, ".gnu.attributes");

    return section && bytes_at(section->stored, FIRST_TAG_AT, 1) == FLOAT_ABI_TAG &&
           (bytes_at(section->stored, FIRST_TAG_AT + 1, 1) & LONG_DOUBLE_BITS) == IEEE;
}

enum float_format type_float_format(struct type type)
{
    const char *name = type_bare_name(type);
    const struct arch *arch = debug_info_arch(type.info);
    uint64_t size;

    if (!arch || !type_size(type, &size))
        return FLOAT_NONE;
    size /= type_kind(type) == TYPE_COMPLEX ? 2 : 1;
    if (size == 2)
        return strstr(name, "bf") ? FLOAT_BRAIN : FLOAT_HALF;
    if (size <= 8)
        return size == 8 ? FLOAT_DOUBLE : size == 4 ? FLOAT_SINGLE : FLOAT_NONE;
    if (strstr(name, "ibm128"))
        return FLOAT_DOUBLE_PAIR;
    if (strstr(name, "128") || (arch->long_double == FLOAT_DOUBLE_PAIR &&
                                (strstr(name, "64x") || has_quad_long_double(type.info->image))))
        return FLOAT_QUAD;
    return arch->long_double;
}
