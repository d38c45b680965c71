#include "lib/dwarf/dwarf_package.h"

#include "lib/elf/inflation.h"

struct dwarf_package {
    const struct elf_file *file;
    struct bytes index;
    struct bytes location_lists, type_index, types; /* read on first use */
    struct dwarf_part whole[DWARF_SECTION_COUNT];
};

/* A package has no build-id. Each unit in it is checked by its own id. */
static bool accept_package(struct file_query *query, const struct elf_file *file)
{
    return elf_file_section(file, ".debug_cu_index") ||
           query_refuse(query, "has no index of units");
}

static void open_package(struct image *image, struct dwarf_package *package)
{
    const char *path = arena_format(&image->arena, "%s.dwp", image->path);
    struct file_query query = {image->finder,
                               NULL,
                               path,
                               accept_package,
                               NULL,
                               &image->warnings,
                               .role = "split DWARF",
                               .owner = image->path};

    if (!path)
        return;
    query_path(&query, &image->finder->sysroot, "%s", path);
    query_beside(&query, image->binary, basename(path));
    query_beside(&query, image->debug, basename(path));
    query_folders(&query, "");
    package->file = elf_file_keep(query.found, &image->arena);
    package->index = section_contents(package->file, ".debug_cu_index", &image->arena);
    for (enum dwarf_section which = 0; which < DWARF_LINE; which++) {
        const struct elf_section *section = dwarf_section_of(package->file, which, ".dwo");
        package->whole[which] = dwarf_part_of(package->file, section);
        if (section && section->compression)
            package->whole[which] = (struct dwarf_part){
                .bytes = section_contents(package->file, section->name, &image->arena)};
    }
}

/* The unit's row, counted from 1; 0 if it is absent. */
static uint64_t find_row(struct bytes ids, struct bytes rows, uint64_t slot_count, uint64_t id)
{
    uint64_t slot = id, stride = id >> 32 | 1, mask = slot_count - 1, row;

    for (uint64_t i = 0; i < slot_count && (row = bytes_at(rows, 4 * (slot & mask), 4));
         i++, slot += stride)
        if (bytes_at(ids, 8 * (slot & mask), 8) == id)
            return row;
    return 0;
}

/* The unit's share of a section, by the index's number for that section. Empty if it has none. */
static struct bytes slice_of(struct bytes index, uint64_t unit_id, unsigned column,
                             struct bytes whole)
{
    bytes_u32(&index); /* the version */
    uint64_t column_count = bytes_u32(&index), unit_count = bytes_u32(&index),
             slot_count = bytes_u32(&index);
    struct bytes ids = bytes_take(&index, 8 * slot_count),
                 rows = bytes_take(&index, 4 * slot_count);
    struct bytes columns = bytes_take(&index, 4 * column_count);
    uint64_t row = index.failed ? 0 : find_row(ids, rows, slot_count, unit_id);

    for (uint64_t i = 0; row && i < column_count; i++) {
        uint64_t cell = (row - 1) * column_count + i;
        if (bytes_u32(&columns) != column)
            continue;
        whole = bytes_from(whole, bytes_at(index, 4 * cell, 4));
        return bytes_take(&whole, bytes_at(index, 4 * (unit_count * column_count + cell), 4));
    }
    return bytes_take(&whole, 0);
}

static void take_slice(const struct dwarf_package *package, struct bytes index, uint64_t unit_id,
                       unsigned column, enum dwarf_section which, struct dwarf_part *parts)
{
    parts[which] = package->whole[which];
    parts[which].bytes = slice_of(index, unit_id, column, parts[which].bytes);
}

const struct elf_file *dwarf_package_slice(struct debug_info *info, uint64_t unit_id,
                                           struct dwarf_part *parts)
{
    if (!info->package && (info->package = ARENA_NEW(&info->image->arena, struct dwarf_package)))
        open_package(info->image, info->package);
    if (!info->package || !info->package->file)
        return NULL;

    const struct dwarf_package *package = info->package;
    take_slice(package, package->index, unit_id, DW_SECT_INFO, DWARF_INFO, parts);
    take_slice(package, package->index, unit_id, DW_SECT_ABBREV, DWARF_ABBREV, parts);
    take_slice(package, package->index, unit_id, DW_SECT_STR_OFFSETS, DWARF_STR_OFFSETS, parts);
    /* In DWARF 4's index, which is version 2, the number stands for another section. */
    if (bytes_at(package->index, 0, 4) != 2)
        take_slice(package, package->index, unit_id, DW_SECT_RNGLISTS, DWARF_RNGLISTS, parts);
    parts[DWARF_STR] = package->whole[DWARF_STR];
    return bytes_left(&parts[DWARF_INFO].bytes) ? package->file : NULL;
}

bool dwarf_package_slice_type(struct debug_info *info, uint64_t signature, struct dwarf_part *parts)
{
    enum { SECTION_TYPES = 2 }; /* only in DWARF 4's index */
    struct dwarf_package *package = info->package;

    if (!package || !package->file)
        return false;
    if (!package->type_index.at) {
        package->type_index =
            section_contents(package->file, ".debug_tu_index", &info->image->arena);
        package->types = section_contents(package->file, ".debug_types.dwo", &info->image->arena);
    }
    struct bytes index = package->type_index;
    take_slice(package, index, signature, DW_SECT_INFO, DWARF_INFO, parts);
    take_slice(package, index, signature, DW_SECT_ABBREV, DWARF_ABBREV, parts);
    take_slice(package, index, signature, DW_SECT_STR_OFFSETS, DWARF_STR_OFFSETS, parts);
    parts[DWARF_TYPES].bytes = slice_of(index, signature, SECTION_TYPES, package->types);
    parts[DWARF_STR] = package->whole[DWARF_STR];
    return bytes_left(&parts[DWARF_ABBREV].bytes);
}

struct bytes split_unit_location_lists(struct unit *unit, bool is_dwarf_5)
{
    const char *name = is_dwarf_5 ? ".debug_loclists.dwo" : ".debug_loc.dwo";
    struct dwarf_package *package = unit->info->package;
    struct arena *arena = &unit->info->image->arena;
    uint64_t id = 0;

    if (!package || unit->file != package->file)
        return section_contents(unit->file, name, arena);
    if (!package->location_lists.at)
        package->location_lists = section_contents(unit->file, name, arena);
    dwarf_cu_info(unit->root.cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    return slice_of(package->index, id, DW_SECT_LOCLISTS, package->location_lists);
}
