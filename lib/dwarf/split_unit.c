#include "lib/dwarf/split_unit.h"

#include "lib/dwarf/dwarf_package.h"
#include "lib/dwarf/reference.h"

/* dwarf_ranges() takes offsets 0 and 1 for "start over", so old range lists are moved up a bit. */
enum { RANGES_LEAD = 8 };

struct split_search {
    struct unit *unit;
    Dwarf_Die skeleton;
    uint64_t id;
};

/* A split unit keeps its addresses, and before DWARF 5 its range lists, in the skeleton's file. */
static struct dwarf_part skeleton_part(struct split_search *search, enum dwarf_section which,
                                       unsigned base_attribute, unsigned old_base_attribute)
{
    const struct debug_info *info = search->unit->info;
    const struct elf_section *section = dwarf_section_of(info->image->debug, which, "");
    struct dwarf_part part = dwarf_part_of(info->image->debug, section);
    uint64_t base = 0;

    if (!die_number(&search->skeleton, base_attribute, &base))
        die_number(&search->skeleton, old_base_attribute, &base);
    if (part.compressed || !part.file)
        part = (struct dwarf_part){.bytes = info->data.sections[which]};
    part.bytes = bytes_from(part.bytes, base);
    return part;
}

static bool open_split(struct split_search *search, struct dwarf_part *parts,
                       const struct elf_file *file)
{
    struct unit *unit = search->unit;
    struct image *image = unit->info->image;
    Dwarf_CU *split = NULL;
    Dwarf_Die root;
    uint64_t id;

    parts[DWARF_ADDR] = skeleton_part(search, DWARF_ADDR, DW_AT_addr_base, DW_AT_GNU_addr_base);
    parts[DWARF_RANGES] =
        skeleton_part(search, DWARF_RANGES, DW_AT_GNU_ranges_base, DW_AT_GNU_ranges_base);
    parts[DWARF_RANGES].lead = RANGES_LEAD;
    finder_blame(image->finder, file);
    warn_of_large_sections(&image->warnings, file);
    if (!dwarf_data_init(&unit->split, parts, file->bytes.format, &image->arena) ||
        !dwarf_data_open(&unit->split, false, &image->arena))
        return false;
    while (dwarf_get_units(unit->split.handle, split, &split, NULL, NULL, &root, NULL) == 0)
        if (dwarf_cu_info(split, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0 &&
            id == search->id && dwarf_tag(&root) == DW_TAG_compile_unit) {
            unit->root = root;
            return table_put(&unit->info->split_files, (uintptr_t)unit->split.handle, (void *)file);
        }
    unit->split = (struct dwarf_data){0};
    return false;
}

/* Type units can have .debug_info.dwo sections of their own, so each is tried. */
static bool accept_dwo(struct file_query *query, const struct elf_file *file)
{
    struct dwarf_part parts[DWARF_SECTION_COUNT] = {0};

    for (enum dwarf_section which = 0; which < DWARF_LINE; which++)
        parts[which] = dwarf_part_of(file, dwarf_section_of(file, which, ".dwo"));
    for (size_t i = file->section_count; i-- > 0;) {
        parts[DWARF_INFO] = dwarf_part_of(file, &file->sections[i]);
        if (strcmp(file->sections[i].name, ".debug_info.dwo") == 0 &&
            open_split(query->context, parts, file))
            return true;
    }
    return query_refuse(query, "lacks the unit, so it is of another build or damaged");
}

static const struct elf_file *find_dwo(struct split_search *search, const char *name,
                                       const char *path)
{
    struct image *image = search->unit->info->image;
    struct file_query query = {image->finder,
                               NULL,
                               name,
                               accept_dwo,
                               search,
                               &image->warnings,
                               .role = "split DWARF",
                               .owner = image->path};

    query_path(&query, &image->finder->sysroot, "%s", path);
    query_beside(&query, image->debug, name);
    query_beside(&query, image->debug, basename(name));
    query_folders(&query, "");
    return elf_file_keep(query.found, &image->arena);
}

void unit_follow_skeleton(struct unit *unit)
{
    struct image *image = unit->info->image;
    struct split_search search = {unit, unit->root};
    struct dwarf_part parts[DWARF_SECTION_COUNT] = {0};
    const char *name = die_string(unit->info, &unit->root, DW_AT_dwo_name),
               *folder = die_string(unit->info, &unit->root, DW_AT_comp_dir);

    if (!name)
        name = die_string(unit->info, &unit->root, DW_AT_GNU_dwo_name);
    if (!name || dwarf_cu_info(unit->root.cu, NULL, NULL, NULL, NULL, &search.id, NULL, NULL) != 0)
        return;
    die_low_pc(&unit->root, &unit->base_address);

    const char *path = path_join(&image->arena, folder ? folder : "", name);
    const struct elf_file *file = dwarf_package_slice(unit->info, search.id, parts);
    if (!file || !open_split(&search, parts, file))
        file = path ? find_dwo(&search, name, path) : NULL;
    if (file)
        unit->file = file;
    else
        unit->lacking = path;
}

/* Where a DIE's range list starts in the section that libdw was given; 0 if it has none. */
static ptrdiff_t first_range(const struct unit *unit, Dwarf_Die *die)
{
    struct bytes info = unit->split.sections[DWARF_INFO],
                 lists = unit->split.sections[DWARF_RNGLISTS];
    Dwarf_Attribute attribute;
    Dwarf_Half version;
    uint8_t offset_size;

    if (!dwarf_attr(die, DW_AT_ranges, &attribute) ||
        dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, NULL, &offset_size) != 0)
        return 0;
    struct bytes value = bytes_from(info, (uint64_t)(attribute.valp - info.at));
    if (attribute.form != DW_FORM_rnglistx)
        return (ptrdiff_t)(bytes_unsigned(&value, offset_size) + (version < 5 ? RANGES_LEAD : 0));

    uint64_t header_size = offset_size == 8 ? 20 : 12;
    struct bytes entry = bytes_from(lists, header_size + bytes_uleb(&value) * offset_size);
    return (ptrdiff_t)(header_size + bytes_unsigned(&entry, offset_size));
}

/* libdw cannot see the skeleton, which has the base address. It takes one from us only when it
 * continues a list, so the list is "continued" from its start. */
ptrdiff_t unit_die_ranges(const struct unit *unit, Dwarf_Die *die, ptrdiff_t next, Dwarf_Addr *base,
                          Dwarf_Addr *start, Dwarf_Addr *end)
{
    if (!next && unit->split.handle) {
        next = first_range(unit, die);
        *base = unit->base_address;
    }
    return dwarf_ranges(die, next, base, start, end);
}
