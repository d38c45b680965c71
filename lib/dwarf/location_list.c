/* Picks a location from a DIE's attribute, or from the list that the attribute refers to. libdw is
 * not given the lists: they are large, and most reports never need them. */
#include "lib/dwarf/dwarf_package.h"
#include "lib/dwarf/location.h"
#include "lib/dwarf/reference.h"
#include "lib/dwarf/section_memory.h"

#include <sys/param.h>

/* A list does not state its length, so this much of a compressed section is inflated for one. */
enum { LONGEST_LIST = 256 << 10 };
/* gcc's -gvariable-location-views=incompat5. */
enum { LLE_VIEW_PAIR = 9 };

struct list_reader {
    struct location *location;
    struct bytes list;
    uint64_t base;
    bool is_old_split; /* DWARF 4's split units have entries like DWARF 5's, but for their sizes */
};

bool location_indexed_address(const struct location *location, uint64_t index, uint64_t *address)
{
    const struct unit *unit = location->unit;
    Dwarf_Die owner = location->owner, root;
    struct bytes table =
        (unit->split.handle ? &unit->split : &unit->info->data)->sections[DWARF_ADDR];
    uint64_t base = 0;

    if (!unit->split.handle &&
        !(dwarf_diecu(&owner, &root, NULL, NULL) && die_offset(&root, DW_AT_addr_base, &base)))
        return false;
    table = bytes_from(table, base + index * table.format.word_size);
    *address = bytes_word(&table);
    return !table.failed;
}

static uint64_t take_indexed(struct list_reader *reader)
{
    uint64_t address = 0;

    if (!location_indexed_address(reader->location, bytes_uleb(&reader->list), &address))
        bytes_fail(&reader->list);
    return address;
}

/* Reads what precedes an entry's expression. False if it is an entry that has none. */
static bool take_range(struct list_reader *reader, unsigned kind, uint64_t *start, uint64_t *end)
{
    struct bytes *list = &reader->list;

    switch (kind) {
    case DW_LLE_base_addressx:
    case DW_LLE_base_address:
        reader->base = kind == DW_LLE_base_address ? bytes_word(list) : take_indexed(reader);
        return false;
    case DW_LLE_startx_endx:
        *start = take_indexed(reader);
        *end = take_indexed(reader);
        return true;
    case DW_LLE_startx_length:
    case DW_LLE_start_length:
        *start = kind == DW_LLE_start_length ? bytes_word(list) : take_indexed(reader);
        *end = *start + (reader->is_old_split ? bytes_u32(list) : bytes_uleb(list));
        return true;
    case DW_LLE_offset_pair:
        *start = reader->base + bytes_uleb(list);
        *end = reader->base + bytes_uleb(list);
        return true;
    case DW_LLE_start_end:
        *start = bytes_word(list);
        *end = bytes_word(list);
        return true;
    case DW_LLE_default_location:
        return true;
    case LLE_VIEW_PAIR:
        bytes_uleb(list);
        bytes_uleb(list);
        return false;
    default:
        bytes_fail(list);
        return false;
    }
}

static void search_list(struct list_reader *reader, uint64_t address)
{
    struct bytes *list = &reader->list;

    for (unsigned kind; (kind = bytes_u8(list)) != DW_LLE_end_of_list;) {
        uint64_t start = 0, end = 0;
        if (!take_range(reader, kind, &start, &end))
            continue;
        struct bytes code =
            bytes_take(list, reader->is_old_split ? bytes_u16(list) : bytes_uleb(list));
        bool holds = start <= address && address < end;
        if (holds || kind == DW_LLE_default_location)
            reader->location->code = code;
        if (holds) {
            reader->location->end = end;
            return;
        }
    }
}

static void search_old_list(struct list_reader *reader, uint64_t address)
{
    struct bytes *list = &reader->list;

    for (;;) {
        uint64_t start = bytes_word(list), end = bytes_word(list);
        if (!start && !end)
            return;
        if (start == word_mask(list->format)) {
            reader->base = end;
            continue;
        }
        struct bytes code = bytes_take(list, bytes_u16(list));
        if (reader->base + start <= address && address < reader->base + end) {
            reader->location->code = code;
            reader->location->end = reader->base + end;
            return;
        }
    }
}

static struct location_lists open_lists(struct debug_info *info, bool is_dwarf_5)
{
    const char *name = location_lists_name(is_dwarf_5);
    const struct elf_section *section = elf_file_section(info->image->debug, name);
    struct arena *arena = &info->image->arena;

    if (!info->is_lazy || !section || !section->compression || section_is_too_large(section))
        return (struct location_lists){section_contents(info->image->debug, name, arena)};
    uint8_t *out = arena_reserve(arena, section->size);
    struct lazy_section *lazy =
        out ? lazy_section_create(info->image->debug, section, info->index, out, arena) : NULL;
    /* Before DWARF 5 the section has no units. */
    if (is_dwarf_5)
        sift_lists(lazy);
    return (struct location_lists){
        bytes_over(lazy ? out : NULL, section->size, section->stored.format), lazy};
}

/* At most `size` bytes of the unit's lists, from `offset` on. */
static struct bytes lists_at(struct unit *unit, bool is_dwarf_5, uint64_t offset, uint64_t size)
{
    struct location_lists *lists =
        unit->split.handle ? &unit->location_lists : &unit->info->location_lists[is_dwarf_5];

    if (!lists->bytes.at && unit->split.handle)
        lists->bytes = split_unit_location_lists(unit, is_dwarf_5);
    else if (!lists->bytes.at)
        *lists = open_lists(unit->info, is_dwarf_5);
    struct bytes rest = bytes_from(lists->bytes, offset);
    size = MIN(size, bytes_left(&rest));
    if (lists->lazy && size && !lazy_section_reach(lists->lazy, offset, size))
        bytes_fail(&rest);
    return bytes_take(&rest, size);
}

static bool read_list(struct location *location, Dwarf_Attribute *attribute, uint64_t address)
{
    struct unit *unit = location->unit;
    struct list_reader reader = {location, .base = unit->base_address};
    uint64_t offset;
    uint8_t offset_size;
    Dwarf_Half version;
    Dwarf_Die root;

    if (dwarf_cu_info(attribute->cu, &version, NULL, &root, NULL, NULL, NULL, &offset_size) != 0 ||
        !die_offset(&location->owner, attribute->code, &offset))
        return false;
    if (attribute->form == DW_FORM_loclistx) {
        uint64_t table = offset_size == 8 ? 20 : 12; /* past the header */
        die_offset(&root, DW_AT_loclists_base, &table);
        offset = table + bytes_at(lists_at(unit, true, table + offset * offset_size, offset_size),
                                  0, offset_size);
    }
    reader.list = lists_at(unit, version >= 5, offset, LONGEST_LIST);
    reader.is_old_split = version < 5 && unit->split.handle;
    if (!unit->split.handle)
        die_low_pc(&root, &reader.base);
    (version >= 5 || reader.is_old_split ? search_list : search_old_list)(&reader, address);
    return !reader.list.failed;
}

struct location die_location(struct unit *unit, Dwarf_Die die, unsigned attribute, uint64_t address)
{
    struct location location = {.unit = unit, .owner = die};
    Dwarf_Attribute found;

    if (!dwarf_attr(&die, attribute, &found))
        return location;
    location.code = die_block(unit->info, &die, attribute);
    location.is_listed = location.code.failed;
    if (location.is_listed && !read_list(&location, &found, address))
        location.kind = LOCATION_DAMAGED;
    else if (bytes_left(&location.code))
        location.kind = LOCATION_EXPRESSION;
    return location;
}

static struct location constant_location(struct unit *unit, Dwarf_Die die)
{
    struct location location = {LOCATION_BYTES, .unit = unit, .owner = die,
                                .code = die_block(unit->info, &die, DW_AT_const_value)};
    const char *text = die_string(unit->info, &die, DW_AT_const_value);
    Dwarf_Attribute found;

    if (text)
        location.code = bytes_over(text, strlen(text) + 1, debug_info_format(unit->info));
    if (!location.code.failed)
        return location;
    location.kind =
        dwarf_formudata(dwarf_attr(&die, DW_AT_const_value, &found), &location.number) == 0
            ? LOCATION_NUMBER
            : LOCATION_NONE;
    location.is_negative = (found.form == DW_FORM_sdata || found.form == DW_FORM_implicit_const) &&
                           (int64_t)location.number < 0;
    return location;
}

struct location variable_location(struct unit *unit, Dwarf_Die variable, uint64_t address)
{
    for (int references = 0; references < MAX_ORIGINS; references++) {
        if (die_has(&variable, DW_AT_location))
            return die_location(unit, variable, DW_AT_location, address);
        if (die_has(&variable, DW_AT_const_value))
            return constant_location(unit, variable);
        if (!die_follow_origin(unit->info, &variable))
            break;
    }
    return (struct location){.unit = unit};
}
