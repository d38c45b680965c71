/* Modules from the ELF headers in memory, whatever backs them: a file, part of an archive, huge
 * pages, or the memory that a packer filled. */
#include "lib/modules/discovery.h"
#include "lib/modules/module_names.h"
#include "lib/process/maps.h"

#include <sys/param.h>

/* A header, and where in which file the image would start. */
struct candidate {
    struct module module;
    uint64_t address;
    const struct file_mapping *origin; /* may be NULL */
    uint64_t origin_offset;
};

static bool has_contents(const struct elf_segment *segment)
{
    return segment->type == PT_LOAD && segment->file_size;
}

/* Where the header is in anonymous memory or huge pages, a later segment may still name the file.
 */
static void find_origin(const struct snapshot *snapshot, struct candidate *image)
{
    const struct elf_layout *layout = &image->module.layout;

    if ((image->origin = snapshot_file_at(snapshot, image->address)))
        image->origin_offset = file_mapping_offset(image->origin, image->address);
    for (size_t i = 0;
         i < layout->count && (!image->origin || path_is_deleted(image->origin->path)); i++) {
        const struct elf_segment *load = &layout->segments[i];
        uint64_t address = image->module.bias + load->address;
        const struct file_mapping *file = snapshot_file_at(snapshot, address);
        if (has_contents(load) && file && file_mapping_offset(file, address) == load->offset) {
            image->origin = file;
            image->origin_offset = 0;
        }
    }
}

/* Code that was copied into place has a mapping that starts with it, or with the whole image. */
static bool mapping_starts_with_code(const struct snapshot *snapshot, const struct candidate *image,
                                     const struct segment *segment, const struct elf_segment *load)
{
    return segment->start <= image->address || image->module.bias + load->address - segment->start <
                                                   MAX(snapshot->page_size, load->alignment);
}

/* A program that maps or reads an ELF file as data gets one flat copy, which is seldom executable.
 * In a loaded image each segment is mapped from its place in the file, or was copied there. */
static bool is_loaded(struct module_map *map, const struct candidate *image)
{
    const struct snapshot *snapshot = map->snapshot;
    const struct module *module = &image->module;
    const struct file_mapping *header_file = snapshot_file_at(snapshot, image->address);
    bool has_code = false, is_copied = false;

    for (size_t i = 0; i < module->layout.count; i++) {
        const struct elf_segment *load = &module->layout.segments[i];
        if (!has_contents(load))
            continue;
        uint64_t address = module->bias + load->address;
        const struct file_mapping *file = snapshot_file_at(snapshot, address);
        const struct segment *segment = address_space_segment(&snapshot->space, address);
        bool is_code = load->flags & PF_X && (segment ? segment->flags & PF_X : file != NULL);
        has_code |= is_code;
        if (file && image->origin && strcmp(file->path, image->origin->path) == 0 &&
            file_mapping_offset(file, address) == image->origin_offset + load->offset)
            continue;
        bool is_flat = file && file == header_file && address - image->address != load->offset;
        if (is_flat || (file && !path_is_deleted(file->path)) || (!segment && !header_file) ||
            (is_code && segment && !mapping_starts_with_code(snapshot, image, segment, load)))
            return false;
        is_copied |= segment || file;
    }
    /* In a flat copy the dynamic section is at its offset, not at its address. */
    const struct elf_segment *dynamic = elf_layout_find(&module->layout, PT_DYNAMIC);
    if (has_code && is_copied && dynamic &&
        address_space_is_at_hand(&snapshot->space, module->bias + dynamic->address))
        return module_dynamic_value(map, module, DT_STRTAB);
    return has_code;
}

static bool add_if_loaded(struct module_map *map, uint64_t address)
{
    struct candidate image = {.module.info.path = UNKNOWN_PATH, .address = address};

    if (!module_read_header(map, &image.module, address) ||
        (image.module.layout.header.type == ET_EXEC && image.module.bias))
        return false;
    find_origin(map->snapshot, &image);
    struct module *module =
        is_loaded(map, &image) ? arena_copy(&map->arena, &image.module, sizeof *module) : NULL;
    if (!module)
        return false;
    module->first_offset = image.origin_offset;
    module_set_mapping(map, module, image.origin);
    return module_map_add(map, module);
}

static bool try_header_at(struct module_map *map, uint64_t address)
{
    return !module_map_find(map, address) &&
           address_space_has_elf_magic(&map->snapshot->space, address) &&
           add_if_loaded(map, address);
}

void modules_from_headers(struct module_map *map)
{
    const struct snapshot *snapshot = map->snapshot;
    const struct notes *notes = &snapshot->notes;

    for (size_t i = 0; i < notes->file_count; i++)
        if (!notes->files[i].offset && !module_map_covers(map, &notes->files[i]))
            add_if_loaded(map, notes->files[i].start);
    ARRAY_FOR_EACH (segment, &snapshot->space.segments)
        if (snapshot_leads_to_code(snapshot, segment))
            try_header_at(map, segment->start);

    /* The kernel joins neighbouring anonymous mappings, so a header may be in the midst of one. */
    try_header_at(map, page_floor(snapshot, notes->auxv[AT_PHDR]));
    struct segment pages = snapshot_pages_below_pc(snapshot);
    for (uint64_t end = pages.end; end > pages.start && !module_map_find(map, end - 1);
         end -= snapshot->page_size)
        if (try_header_at(map, end - snapshot->page_size))
            break;
}
