#include "lib/modules/discovery.h"

#include "lib/modules/module_names.h"

#include <sys/param.h>

enum { MAX_MODULES = 1 << 16, MAX_DYNAMIC_ENTRIES = 1 << 12 };

struct module *module_create(struct module_map *map)
{
    struct module *module = ARENA_NEW(&map->arena, struct module);

    if (module)
        module->info.path = UNKNOWN_PATH;
    return module;
}

void module_set_layout(const struct module_map *map, struct module *module,
                       const struct elf_layout *layout)
{
    const struct elf_segment *first = elf_layout_find(layout, PT_LOAD);
    uint64_t mask = word_mask(layout->header.format);

    module->layout = *layout;
    module->bias_known = true;
    module->info.start = page_floor(map->snapshot, module->bias + first->address) & mask;
    module->info.end = page_ceiling(map->snapshot, module->bias + elf_layout_end(layout)) & mask;
}

static void read_identity(struct module_map *map, struct module *module)
{
    struct elf_identity identity = {0};
    uint8_t notes[CHUNK_SIZE];

    for (size_t i = 0; i < module->layout.count; i++) {
        const struct elf_segment *segment = &module->layout.segments[i];
        if (segment->type != PT_NOTE)
            continue;
        size_t size = address_space_read(&map->snapshot->space, module->bias + segment->address,
                                         notes, MIN(sizeof notes, elf_notes_extent(segment)));
        elf_identity_parse(bytes_over(notes, size, module->layout.header.format),
                           segment->alignment, &map->arena, &identity);
    }
    module->info.build_id = identity.build_id;
    module->info.package = identity.package;
}

bool module_read_header(struct module_map *map, struct module *module, uint64_t address)
{
    uint8_t page[CHUNK_SIZE];
    size_t size = address_space_read(&map->snapshot->space, address, page, sizeof page);
    struct elf_layout layout;

    if (!elf_layout_parse(page, size, &map->arena, &layout) ||
        layout.header.machine != map->snapshot->header.machine)
        return false;
    const struct elf_segment *first = elf_layout_find(&layout, PT_LOAD);
    if (!first)
        return false;
    module->bias = address - (first->address - first->offset);
    module->header_dumped = true;
    module_set_layout(map, module, &layout);
    read_identity(map, module);
    return true;
}

uint64_t module_dynamic_value(struct module_map *map, const struct module *module, uint64_t tag)
{
    const struct elf_segment *dynamic = elf_layout_find(&module->layout, PT_DYNAMIC);
    struct address_space *space = &map->snapshot->space;
    uint64_t word_size = space->format.word_size, found, value;

    for (unsigned i = 0; dynamic && i < MAX_DYNAMIC_ENTRIES; i++) {
        uint64_t entry = module->bias + dynamic->address + 2 * word_size * i;
        if (!address_space_word(space, entry, &found) || found == DT_NULL)
            break;
        if (found == tag && address_space_word(space, entry + word_size, &value))
            return value;
    }
    return 0;
}

bool module_map_covers(const struct module_map *map, const struct file_mapping *file)
{
    const struct module *module = module_map_find(map, file->start);

    if (!module)
        return false;
    for (size_t i = 0; i < module->layout.count; i++) {
        const struct elf_segment *load = &module->layout.segments[i];
        uint64_t start = module->bias + load->address;
        if (load->type == PT_LOAD && start < file->end && file->start < start + load->memory_size)
            return true;
    }
    return module->mapping && strcmp(module->mapping->path, file->path) == 0;
}

bool module_map_add(struct module_map *map, struct module *module)
{
    const struct inquest_module *info = &module->info;
    struct module *around = module_map_find(map, info->start);

    if (info->start >= info->end || around != module_map_find(map, info->end - 1) ||
        (around && (around->around || around->info.start == info->start)))
        return false;
    if (map->modules.count == MAX_MODULES) {
        warnings_add(&map->snapshot->warnings, "too-many-modules",
                     "modules past the limit of %d are left out", MAX_MODULES);
        return false;
    }
    if (!ARRAY_PUSH(&map->modules, module))
        return false;

    struct module **modules = map->modules.items;
    size_t at = map->modules.count - 1;
    for (; at && modules[at - 1]->info.start > info->start; at--) {
        modules[at] = modules[at - 1];
        if (modules[at]->info.start < info->end && !modules[at]->around)
            modules[at]->around = module;
    }
    modules[at] = module;
    module->around = around;
    return true;
}

static void add_vdso(struct module_map *map)
{
    uint64_t address = map->snapshot->notes.auxv[AT_SYSINFO_EHDR];
    const struct segment *segment =
        address ? address_space_segment(&map->snapshot->space, address) : NULL;
    struct module *module = segment ? module_create(map) : NULL;

    if (!module)
        return;
    module_read_header(map, module, address);
    module->is_vdso = true;
    module->info.path = "[vdso]";
    module->info.start = address;
    module->info.end = segment->end;
    module_map_add(map, module);
}

void module_map_init(struct module_map *map, struct snapshot *snapshot, struct finder *finder,
                     struct image_set *images)
{
    *map = (struct module_map){.snapshot = snapshot, .finder = finder, .images = images};
    add_vdso(map);
    modules_from_headers(map);
    modules_from_file_note(map);
    module_map_find_program(map);
    modules_from_link_map(map);
    module_map_complete_names(map);
}

void module_map_deinit(struct module_map *map)
{
    free(map->modules.items);
    arena_deinit(&map->arena);
}
