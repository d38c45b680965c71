#include "lib/dwarf/index/unit_tables.h"

#include "lib/base/bisect.h"
#include "lib/dwarf/debug_info.h"

struct unit_tables unit_tables_open(struct debug_index *index)
{
    return (struct unit_tables){
        index_part_open(index, SUMMARIES_PART), index_part_open(index, UNITS_PART),
        index_part_open(index, UNLISTED_PART), index_part_open(index, DEFINITIONS_PART)};
}

static bool add_ranges(struct range_index *index, const struct range *ranges, size_t size)
{
    for (size_t i = 0; ranges && i < size / sizeof *ranges; i++)
        range_index_add(index, ranges[i].start, ranges[i].end, ranges[i].value);
    return ranges;
}

bool unit_tables_fill_unlisted(struct debug_info *info)
{
    struct index_part *part = info->tables.unlisted;

    return part && add_ranges(&info->unlisted, index_part_reach(part, 0, part->size), part->size);
}

/* Each entry starts with its key. After damage, the result means nothing. */
static size_t count_below(struct index_part *part, size_t entry_size, uint64_t key)
{
    const uint64_t *entry;

    return COUNT_LEADING(part->size / entry_size, i,
                         (entry = index_part_reach(part, i * entry_size, entry_size)) &&
                             *entry < key);
}

static const void *summary_array(const struct unit *unit, enum summary_array which, size_t *size)
{
    struct index_part *part = unit->info->tables.summaries;

    if (!unit->summary)
        return NULL;
    uint64_t offset = (uint64_t)((const uint8_t *)(unit->summary + 1) - part->bytes);
    for (enum summary_array each = 0; each < which; each++)
        offset += unit->summary->sizes[each];
    *size = unit->summary->sizes[which];
    return offset % sizeof(uint64_t) ? NULL
                                     : index_part_reach(part, offset, unit->summary->sizes[which]);
}

static void fill_rows(struct unit *unit)
{
    size_t rows_size = 0, size = 0;
    const struct line_row *rows = summary_array(unit, SUMMARY_ROWS, &rows_size);
    const struct range *sequences = summary_array(unit, SUMMARY_SEQUENCES, &size);

    if (rows && sequences)
        line_table_borrow(&unit->lines, rows, rows_size / sizeof *rows, sequences,
                          size / sizeof *sequences);
}

void unit_tables_attach(struct unit *unit, uint64_t offset)
{
    const struct unit_tables *tables = &unit->info->tables;
    const struct summary_place *place =
        tables->units
            ? index_part_reach(tables->units,
                               count_below(tables->units, sizeof *place, offset) * sizeof *place,
                               sizeof *place)
            : NULL;

    if (place && place->unit == offset && place->summary % sizeof(uint64_t) == 0)
        unit->summary = index_part_reach(tables->summaries, place->summary, sizeof *unit->summary);
    fill_rows(unit);
}

bool unit_tables_fill_functions(struct unit *unit, size_t level)
{
    size_t size = 0;
    const struct range *ranges =
        summary_array(unit, level ? SUMMARY_ALL_FUNCTIONS : SUMMARY_FUNCTIONS, &size);

    if (ranges)
        unit->has_codeless_function |= unit->summary->has_codeless_function[level] != 0;
    return add_ranges(&unit->functions[level], ranges, size);
}

bool unit_tables_fill_loose_addresses(struct unit *unit)
{
    size_t size = 0;
    const uint64_t *addresses = summary_array(unit, SUMMARY_LOOSE_ADDRESSES, &size);

    for (size_t i = 0; addresses && i < size / sizeof *addresses; i++)
        ARRAY_PUSH(&unit->loose_addresses, addresses[i]);
    return addresses;
}

static const uint64_t UNIT_OFFSET_MASK = (UINT64_C(1) << UNIT_OFFSET_BITS) - 1;

struct definers unit_tables_definers(const struct unit_tables *tables, uint64_t name_hash)
{
    struct index_part *part = tables->definitions;
    const size_t size = sizeof(uint64_t);

    if (!part)
        return (struct definers){0};
    size_t first = count_below(part, size, definition_entry(name_hash, 0)),
           count = count_below(part, size, definition_entry(name_hash, UNIT_OFFSET_MASK)) - first;
    const uint64_t *entries = index_part_reach(part, first * size, count * size);
    return (struct definers){debug_index_is_damaged(part->index) ? NULL : entries, count};
}

bool definers_include(struct definers definers, uint64_t unit)
{
    size_t before =
        COUNT_LEADING(definers.count, i, (definers.entries[i] & UNIT_OFFSET_MASK) < unit);

    return before < definers.count && (definers.entries[before] & UNIT_OFFSET_MASK) == unit;
}
