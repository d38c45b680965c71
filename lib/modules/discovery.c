#include "lib/modules/discovery.h"

#include "lib/process/maps.h"

#include <sys/param.h>

enum { MAX_MODULES = 1 << 16 };

struct module *module_create(struct module_map *map, const char *path)
{
    struct module *module = ARENA_NEW(&map->arena, struct module);
    char *copy = arena_string(&map->arena, path);

    if (!module || !copy)
        return NULL;
    module->info.deleted = path_strip_deleted(copy);
    module->info.path = copy;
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
    struct module *module = segment ? module_create(map, "[vdso]") : NULL;

    if (!module)
        return;
    module_read_header(map, module, address);
    module->is_vdso = true;
    module->info.start = address;
    module->info.end = segment->end;
    module_map_add(map, module);
}

void module_map_init(struct module_map *map, struct snapshot *snapshot, struct finder *finder,
                     struct image_store *images)
{
    *map = (struct module_map){.snapshot = snapshot, .finder = finder, .images = images};
    add_vdso(map);
    modules_from_file_note(map);
    if (!map->program)
        modules_from_link_map(map);
}

void module_map_deinit(struct module_map *map)
{
    free(map->modules.items);
    arena_deinit(&map->arena);
}
