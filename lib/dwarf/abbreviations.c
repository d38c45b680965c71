#include "lib/dwarf/abbreviations.h"

#include "lib/dwarf/unit_length.h"

#include <dwarf.h>
#include <sys/param.h>

enum { USUAL_TABLE_SIZE = 16 << 10 };

static uint64_t table_of_unit(struct bytes info, size_t start)
{
    struct bytes rest = bytes_from(info, start);
    size_t offset_size;
    struct bytes unit = dwarf_take_unit(&rest, &offset_size);

    if (bytes_u16(&unit) >= 5)
        bytes_skip(&unit, 2); /* the kind of unit, and the size of an address */
    uint64_t offset = bytes_unsigned(&unit, offset_size);
    return unit.failed ? UINT64_MAX : offset;
}

static bool holds_whole_table(struct bytes table)
{
    while (bytes_uleb(&table)) {
        bytes_uleb(&table); /* the tag */
        bytes_u8(&table);   /* whether there are children */
        for (uint64_t attribute = 1, form = 1; attribute || form;) {
            attribute = bytes_uleb(&table);
            if ((form = bytes_uleb(&table)) == DW_FORM_implicit_const)
                bytes_sleb(&table);
        }
    }
    return !table.failed;
}

/* A table's size is written nowhere. Those that start before the last one end no later than it. */
bool abbreviations_reach(struct abbreviations_reached *reached, struct lazy_section *abbreviations,
                         const struct lazy_section *info)
{
    bool has_new_table = false;

    for (; !abbreviations->is_whole && reached->unit_count < info->unit_ends.count;
         reached->unit_count++) {
        size_t start = reached->unit_count ? info->unit_ends.items[reached->unit_count - 1] : 0;
        uint64_t table = table_of_unit(info->bytes, start);
        has_new_table |= !start || table > reached->last_table;
        reached->last_table = MAX(reached->last_table, table);
    }
    for (size_t size = USUAL_TABLE_SIZE; has_new_table; size *= 2) {
        struct bytes rest = bytes_from(abbreviations->bytes, reached->last_table);
        if (size >= bytes_left(&rest))
            return lazy_section_reach(abbreviations, 0, UINT64_MAX);
        if (!lazy_section_reach(abbreviations, 0, reached->last_table + size))
            return false;
        has_new_table = !holds_whole_table(bytes_take(&rest, size));
    }
    return true;
}
