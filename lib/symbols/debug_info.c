#include "lib/symbols/debug_info.h"

#include "lib/symbols/split_unit.h"

#include <dwarf.h>
#include <sys/param.h>

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr(die, attribute, &found));
}

bool die_number(Dwarf_Die *die, unsigned attribute, uint64_t *number)
{
    Dwarf_Attribute found;
    return dwarf_formudata(dwarf_attr(die, attribute, &found), number) == 0;
}

static void add_range(const struct debug_info *info, struct range_index *index, uint64_t start,
                      uint64_t end, uint64_t value)
{
    if (start && start >= info->image->debug->code_start)
        range_index_add(index, start, end, value);
}

/* dwarf_getaranges() would set up every unit that the list names. */
static void index_listed_units(struct debug_info *info)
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

/* clang writes no .debug_aranges, and a program can mix its objects with gcc's. */
static void index_unlisted_units(struct debug_info *info)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Addr base, start, end;
    Dwarf_Die root;

    info->unlisted_indexed = true;
    while (dwarf_get_units(info->data.handle, unit, &unit, NULL, NULL, &root, NULL) == 0)
        for (ptrdiff_t next = 0;
             root.addr && (next = dwarf_ranges(&root, next, &base, &start, &end)) > 0;)
            add_range(info, &info->unlisted, start, end,
                      dwarf_dieoffset(&root) - dwarf_cuoffset(&root));
    range_index_seal(&info->unlisted);
}

static void info_release(void *object)
{
    struct debug_info *info = object;

    range_index_deinit(&info->listed);
    range_index_deinit(&info->unlisted);
    table_deinit(&info->units);
}

static bool open_data(struct image *image, const struct elf_file *file, struct dwarf_data *data)
{
    finder_blame(image->finder, file);
    if (dwarf_data_from_file(data, file, &image->arena))
        return true;
    warnings_add(
        &image->warnings, "damaged-file",
        "the debug information in %s is damaged or compressed in an unknown way, and was not used",
        file->shown_path);
    return false;
}

static void open_supplement(struct debug_info *info)
{
    struct image *image = info->image;
    const char *wanted;
    const struct elf_file *file = image_supplement(image, &wanted);

    if (file && open_data(image, file, &info->supplement) && info->supplement.handle)
        dwarf_setalt(info->data.handle, info->supplement.handle);
    else if (wanted && !file)
        warnings_add(&image->warnings, "missing-debug-file",
                     "%s, which holds debug information shared with %s, was not found; supply it "
                     "through --search",
                     wanted, image->path);
}

struct debug_info *debug_info_of(struct image *image)
{
    struct debug_info *info = image->debug_info;

    if (!info && (info = ARENA_NEW(&image->arena, struct debug_info)) &&
        arena_defer(&image->arena, info_release, info)) {
        image->debug_info = info;
        info->image = image;
        if (elf_file_section(image_debug_file(image), ".debug_info") &&
            open_data(image, image->debug, &info->data) && info->data.handle) {
            index_listed_units(info);
            open_supplement(info);
        }
    }
    return image->debug_info && info->data.handle ? info : NULL;
}

static void unit_release(void *object)
{
    struct unit *unit = object;

    line_table_deinit(&unit->lines);
    range_index_deinit(&unit->functions);
}

static struct unit *unit_open(struct debug_info *info, uint64_t offset)
{
    struct arena *arena = &info->image->arena;
    struct unit *unit = ARENA_NEW(arena, struct unit);
    Dwarf_Off next;
    size_t header_size;

    if (!unit || !arena_defer(arena, unit_release, unit) ||
        offset >= bytes_left(&info->data.sections[DWARF_INFO]) ||
        dwarf_next_unit(info->data.handle, offset, &next, &header_size, NULL, NULL, NULL, NULL,
                        NULL, NULL) != 0 ||
        !dwarf_offdie(info->data.handle, offset + header_size, &unit->root) ||
        !table_put(&info->units, offset, unit))
        return NULL;
    unit->info = info;
    unit->file = info->image->debug;

    struct line_source source = {&info->data, &info->supplement, 0, unit->file->code_start,
                                 die_string(&unit->root, DW_AT_comp_dir)};
    if (die_number(&unit->root, DW_AT_stmt_list, &source.offset))
        line_table_init(&unit->lines, &source);
    unit_follow_skeleton(unit);
    return unit;
}

struct unit *debug_info_unit(struct debug_info *info, uint64_t address)
{
    const struct range *range = range_index_find(&info->listed, address);

    finder_blame(info->image->finder, info->image->debug);
    if (!range && !info->unlisted_indexed)
        index_unlisted_units(info);
    if (!range && !(range = range_index_find(&info->unlisted, address)))
        return NULL;
    struct unit *unit = table_get(&info->units, range->value);
    return unit ? unit : unit_open(info, range->value);
}
