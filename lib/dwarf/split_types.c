#include "lib/dwarf/split_types.h"

#include "lib/dwarf/dwarf_package.h"

static void add_type(struct debug_info *info, uint64_t signature, const Dwarf_Die *type)
{
    Dwarf_Die *kept = type->addr ? arena_copy(&info->image->arena, type, sizeof *type) : NULL;

    if (kept && !table_get(&info->split_types, signature))
        table_put(&info->split_types, signature, kept);
}

static void add_units(struct debug_info *info, const struct elf_file *file,
                      struct dwarf_part *parts)
{
    struct arena *arena = &info->image->arena;
    struct dwarf_data *data = ARENA_NEW(arena, struct dwarf_data);
    uint64_t signature;
    uint8_t kind;
    Dwarf_Die type;

    /* Without this, libdw takes .debug_types alone for no DWARF at all. */
    parts[DWARF_LINE].lead = 1;
    if (!data || !dwarf_data_init(data, parts, file->bytes.format, arena) ||
        !dwarf_data_open(data, false, arena) || !data->handle ||
        !table_put(&info->split_files, (uintptr_t)data->handle, (void *)file))
        return;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(data->handle, unit, &unit, NULL, &kind, NULL, NULL) == 0;)
        if (kind == DW_UT_split_type &&
            dwarf_cu_info(unit, NULL, NULL, NULL, &type, &signature, NULL, NULL) == 0)
            add_type(info, signature, &type);
    for (Dwarf_Off offset = 0, next, within;
         dwarf_next_unit(data->handle, offset, &next, NULL, NULL, NULL, NULL, NULL, &signature,
                         &within) == 0;
         offset = next)
        if (dwarf_offdie_types(data->handle, offset + within, &type))
            add_type(info, signature, &type);
}

/* All the sections of one name, end to end: a .dwo file has one for each type. */
static struct dwarf_part join_sections(const struct elf_file *file, const char *name,
                                       struct arena *arena)
{
    size_t size = 0, done = 0;

    for (size_t i = 0; i < file->section_count; i++)
        if (strcmp(file->sections[i].name, name) == 0 && !section_is_too_large(&file->sections[i]))
            size += file->sections[i].size;
    uint8_t *joined = size ? arena_reserve(arena, size) : NULL;
    for (const struct elf_section *section = file->sections;
         joined && section < file->sections + file->section_count; section++) {
        if (strcmp(section->name, name) != 0 || section_is_too_large(section))
            continue;
        struct inflation *inflation =
            section->compression ? inflation_create(file, section, joined + done, arena) : NULL;
        if (inflation && inflation_reach(inflation, section->size))
            done += section->size;
        else if (!section->compression && bytes_left(&section->stored) == section->size)
            done = (size_t)((uint8_t *)mempcpy(joined + done, section->stored.at, section->size) -
                            joined);
    }
    return (struct dwarf_part){.bytes = bytes_over(joined, done, file->bytes.format)};
}

static void add_dwo(struct debug_info *info, const struct elf_file *file)
{
    struct dwarf_part parts[DWARF_SECTION_COUNT] = {0};

    /* The table also marks the files that have been read, by their own address. */
    if (table_get(&info->split_files, (uintptr_t)file) ||
        !table_put(&info->split_files, (uintptr_t)file, (void *)file))
        return;
    for (enum dwarf_section which = DWARF_ABBREV; which <= DWARF_STR_OFFSETS; which++)
        parts[which] = dwarf_part_of(file, dwarf_section_of(file, which, ".dwo"));
    parts[DWARF_INFO] = join_sections(file, ".debug_info.dwo", &info->image->arena);
    parts[DWARF_TYPES] = join_sections(file, ".debug_types.dwo", &info->image->arena);
    add_units(info, file, parts);
}

bool split_type_find(struct debug_info *info, const Dwarf *handle, uint64_t signature,
                     Dwarf_Die *type)
{
    const struct elf_file *file = table_get(&info->split_files, (uintptr_t)handle);
    struct dwarf_part parts[DWARF_SECTION_COUNT] = {0};

    if (file && !table_get(&info->split_types, signature)) {
        if (!elf_file_section(file, ".debug_tu_index"))
            add_dwo(info, file);
        else if (dwarf_package_slice_type(info, signature, parts))
            add_units(info, file, parts);
    }
    const Dwarf_Die *found = table_get(&info->split_types, signature);
    if (found)
        *type = *found;
    return found;
}
