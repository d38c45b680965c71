#include "lib/dwarf/debug_info.h"

#include "lib/dwarf/reference.h"
#include "lib/dwarf/section_memory.h"
#include "lib/dwarf/split_unit.h"
#include "lib/dwarf/unit_ranges.h"

static bool warn_of_damage(struct debug_info *info, const struct elf_file *file)
{
    info->image->names_impaired = true;
    if (warn_of_large_sections(&info->image->warnings, file))
        return false;
    warnings_add(
        &info->image->warnings, "damaged-file",
        "the debug information in %s is damaged or compressed in an unknown way, and was not used",
        file->shown_path);
    return false;
}

/* Damage to a compressed section may have begun earlier than where it showed, so the names found so
 * far are withdrawn, those from the cache too. */
static bool discard_damaged_dwarf(struct debug_info *info)
{
    table_deinit(&info->image->namings);
    info->stage = INFO_UNUSABLE;
    return warn_of_damage(info, info->image->debug);
}

bool debug_info_reach(struct debug_info *info, uint64_t offset)
{
    return dwarf_data_reach_die(&info->data, offset) || discard_damaged_dwarf(info);
}

bool debug_info_reach_heads(struct debug_info *info, uint64_t offset)
{
    return dwarf_data_reach_heads(&info->data, offset) || discard_damaged_dwarf(info);
}

static void info_release(void *object)
{
    struct debug_info *info = object;

    range_index_deinit(&info->listed);
    range_index_deinit(&info->unlisted);
    table_deinit(&info->units);
    table_deinit(&info->type_names);
    table_deinit(&info->type_facts);
    table_deinit(&info->outlines);
    table_deinit(&info->indexed_units);
    table_deinit(&info->definitions);
    table_deinit(&info->split_files);
    table_deinit(&info->split_types);
}

static struct debug_index *find_index(struct image *image, const struct elf_file *file)
{
    struct debug_index *index = debug_index_find(image->finder, file, &image->arena);

    if (index)
        finder_trace(image->finder, "index of %s: taken", file->shown_path);
    return index;
}

static bool init_data(struct debug_info *info)
{
    struct image *image = info->image;

    if (!dwarf_data_init_from_file(&info->data, image->debug, info->index, true, &image->arena))
        return false;
    /* Registers are kept when values are expected. Their types are sought through all units, which
     * would then be inflated twice. */
    if (!image->finder->options.all_registers)
        dwarf_data_sift(&info->data);
    dwarf_data_use_huge_pages(&info->data);
    return true;
}

/* Inflates and reads only .debug_aranges. NULL when out of memory. */
static struct debug_info *info_create(struct image *image, struct debug_index *index)
{
    struct debug_info *info = ARENA_NEW(&image->arena, struct debug_info);

    if (!info || !arena_defer(&image->arena, info_release, info))
        return NULL;
    info->image = image;
    info->index = index;
    info->tables = unit_tables_open(index);
    finder_blame(image->finder, image->debug);
    if (init_data(info) && dwarf_data_reach_section(&info->data, DWARF_ARANGES)) {
        debug_info_index_listed_units(info);
        info->stage = INFO_LISTED;
    } else {
        discard_damaged_dwarf(info);
    }
    return info;
}

/* NULL if there is no usable DWARF. */
static struct debug_info *info_of(struct image *image)
{
    if (!image->debug_info && elf_file_section(image_debug_file(image), ".debug_info"))
        image->debug_info = info_create(image, find_index(image, image->debug));
    return image->debug_info && image->debug_info->stage != INFO_UNUSABLE ? image->debug_info
                                                                          : NULL;
}

static void open_supplement(struct debug_info *info)
{
    struct image *image = info->image;
    const struct elf_file *file = image_supplement(image);

    if (!file)
        return;
    finder_blame(image->finder, file);
    info->supplement_index = find_index(image, file);
    if (!dwarf_data_init_from_file(&info->supplement, file, info->supplement_index, false,
                                   &image->arena) ||
        !dwarf_data_open(&info->supplement, false, &image->arena)) {
        info->supplement = (struct dwarf_data){0};
        warn_of_damage(info, file);
    } else if (info->supplement.handle) {
        dwarf_setalt(info->data.handle, info->supplement.handle);
    }
}

/* A section that is inflated in part escapes its checksum, and damage in it could give wrong names.
 * So that is done only where the whole file has a checksum, which is far quicker to verify, or has
 * passed while its index was made. */
static bool info_open(struct debug_info *info)
{
    struct image *image = info->image;

    if (info->stage == INFO_OPEN)
        return true;
    info->stage = INFO_UNUSABLE;
    finder_blame(image->finder, image->debug);
    info->is_lazy =
        info->index || (info->data.lazy[DWARF_INFO] && image_debug_file_is_intact(image));
    if (!dwarf_data_open(&info->data, info->is_lazy, &image->arena))
        return discard_damaged_dwarf(info);
    if (!info->data.handle)
        return false;
    info->stage = INFO_OPEN;
    open_supplement(info);
    return true;
}

struct debug_info *debug_info_open_indexed(struct image *image, struct debug_index *index)
{
    image_debug_file(image);
    image->debug_info = info_create(image, index);
    return image->debug_info && info_of(image) && info_open(image->debug_info) ? image->debug_info
                                                                               : NULL;
}

bool debug_info_lacks_index(struct image *image, const struct elf_file *file)
{
    const struct debug_info *info = image->debug_info;
    const struct debug_index *index = !info                  ? NULL
                                      : file == image->debug ? info->index
                                                             : info->supplement_index;

    if (!file_is_worth_indexing(file) || debug_info_proved_unusable(image))
        return false;
    return index ? debug_index_is_damaged(index)
                 : !debug_index_find(image->finder, file, &image->arena);
}

bool debug_info_expect(struct image *image, uint64_t address)
{
    struct debug_info *info = info_of(image);

    if (!info || !info->data.lazy[DWARF_INFO] || info->index)
        return false;
    const struct range *range = range_index_find(&info->listed, address);
    dwarf_data_expect(&info->data, range ? range->value : UINT64_MAX);
    return true;
}

static void unit_release(void *object)
{
    struct unit *unit = object;

    line_table_deinit(&unit->lines);
    free(unit->stubs.items);
    free(unit->loose_addresses.items);
    range_index_deinit(&unit->functions[0]);
    range_index_deinit(&unit->functions[1]);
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
                                 die_string(info, &unit->root, DW_AT_comp_dir)};
    if (die_number(&unit->root, DW_AT_stmt_list, &source.offset)) {
        if (!dwarf_data_reach_lines(&info->data, source.offset)) {
            discard_damaged_dwarf(info);
            return NULL;
        }
        line_table_init(&unit->lines, &source);
    }
    unit_tables_attach(unit, offset);
    unit_follow_skeleton(unit);
    return unit;
}

static struct unit *unit_at(struct debug_info *info, uint64_t offset)
{
    if (!debug_info_reach(info, offset))
        return NULL;
    struct unit *unit = table_get(&info->units, offset);
    return unit ? unit : unit_open(info, offset);
}

struct unit *debug_info_unit(struct image *image, uint64_t address)
{
    debug_info_expect(image, address);
    struct debug_info *info = info_of(image);
    if (!info || !info_open(info))
        return NULL;

    const struct range *range = range_index_find(&info->listed, address);
    finder_blame(image->finder, image->debug);
    if (!range)
        debug_info_index_unlisted_units(info);
    if (!range && !(range = range_index_find(&info->unlisted, address)))
        return NULL;
    return unit_at(info, range->value);
}

struct unit *debug_info_next_holder(struct debug_info *info, struct holder_search *search)
{
    if (!search->ranges.index)
        search->ranges = range_index_search(
            range_index_find(&info->listed, search->address) ? &info->listed : &info->unlisted,
            search->address);
    const struct range *range = range_search_next(&search->ranges);
    return range ? unit_at(info, range->value) : NULL;
}

struct unit *debug_info_next_unit(struct debug_info *info, uint64_t *offset)
{
    struct unit *unit = NULL;

    while (!unit && *offset < bytes_left(&info->data.sections[DWARF_INFO]) &&
           info->stage == INFO_OPEN) {
        unit = unit_at(info, *offset);
        *offset = dwarf_unit_end(info->data.sections[DWARF_INFO], *offset);
    }
    return unit;
}

struct unit *debug_info_unit_of_die(struct debug_info *info, Dwarf_Die die)
{
    return dwarf_cu_getdwarf(die.cu) == info->data.handle
               ? debug_info_next_unit(info,
                                      &(uint64_t){dwarf_dieoffset(&die) - dwarf_cuoffset(&die)})
               : NULL;
}
