#include "lib/dwarf/unit_ranges.h"

#include "lib/dwarf/unit_sieve.h"

#include <sys/param.h>

static void add_range(const struct debug_info *info, struct range_index *index, uint64_t start,
                      uint64_t end, uint64_t value)
{
    if (start && start >= info->image->debug->code_start)
        range_index_add(index, start, end, value);
}

/* dwarf_getaranges() would set up every unit that the list names. */
void debug_info_index_listed_units(struct debug_info *info)
{
    struct bytes section = info->data.sections[DWARF_ARANGES];

    while (bytes_left(&section)) {
        const uint8_t *start = section.at;
        size_t offset_size;
        struct bytes set = dwarf_take_unit(&section, &offset_size);
        bytes_u16(&set); /* the version */
        uint64_t unit = bytes_unsigned(&set, offset_size);
        size_t address_size = bytes_u8(&set), header_size = (size_t)(set.at - start);
        if (address_size != 4 && address_size != 8)
            break;
        bytes_skip(&set, roundup(header_size, 2 * address_size) - header_size);
        while (bytes_left(&set)) {
            uint64_t address = bytes_unsigned(&set, address_size);
            add_range(info, &info->listed, address, address + bytes_unsigned(&set, address_size),
                      unit);
        }
    }
    range_index_seal(&info->listed);
}

static int note_last_value(Dwarf_Attribute *attribute, void *last)
{
    if (attribute->form != DW_FORM_implicit_const)
        *(const uint8_t **)last = attribute->valp;
    return DWARF_CB_OK;
}

/* Long strings can take a root DIE's numbers past the unit's head. */
static bool reach_root(struct debug_info *info, Dwarf_Die *root)
{
    enum { LONGEST_NUMBER = 16 };
    const uint8_t *last = root->addr;

    return (dwarf_getattrs(root, note_last_value, &last, 0) == 1 &&
            dwarf_cuoffset(root) + (uint64_t)(last - (const uint8_t *)root->addr) +
                    LONGEST_NUMBER <=
                UNIT_HEAD_SIZE) ||
           debug_info_reach(info, dwarf_dieoffset(root));
}

static void add_unlisted_units(struct debug_info *info)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Addr base, start, end;
    Dwarf_Die root;

    if (!debug_info_reach_heads(info, UINT64_MAX))
        return;
    while (dwarf_get_units(info->data.handle, unit, &unit, NULL, NULL, &root, NULL) == 0 &&
           (!root.addr || reach_root(info, &root)))
        for (ptrdiff_t next = 0;
             root.addr && (next = dwarf_ranges(&root, next, &base, &start, &end)) > 0;)
            add_range(info, &info->unlisted, start, end,
                      dwarf_dieoffset(&root) - dwarf_cuoffset(&root));
}

/* clang writes no .debug_aranges, and a program can mix its objects with gcc's. */
void debug_info_index_unlisted_units(struct debug_info *info)
{
    if (info->unlisted_indexed)
        return;
    info->unlisted_indexed = true;
    if (!unit_tables_fill_unlisted(info))
        add_unlisted_units(info);
    range_index_seal(&info->unlisted);
}
