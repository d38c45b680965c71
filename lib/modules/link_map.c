/* Modules without NT_FILE, as in cores from qemu-user and from kernels before 3.7: the program
 * from the auxiliary vector, and its libraries from the dynamic linker's list. */
#include "lib/modules/link_map.h"

#include <limits.h>

enum { MAX_LINK_MAP_ENTRIES = 1 << 16, MAX_DYNAMIC_ENTRIES = 1 << 12 };

static uint64_t word_at(struct module_map *map, uint64_t address, unsigned index)
{
    uint64_t word;
    return memory_word(map, address + (uint64_t)index * map->snapshot->space.format.word_size,
                       &word)
               ? word
               : 0;
}

static uint64_t find_r_debug(struct module_map *map)
{
    const struct module *program = map->program;
    const struct elf_segment *dynamic =
        program ? elf_layout_find(&program->layout, PT_DYNAMIC) : NULL;

    for (unsigned i = 0; dynamic && i < MAX_DYNAMIC_ENTRIES; i++) {
        uint64_t tag = word_at(map, program->bias + dynamic->address, 2 * i);
        if (tag == DT_NULL)
            break;
        if (tag == DT_DEBUG)
            return word_at(map, program->bias + dynamic->address, 2 * i + 1);
    }
    return 0;
}

void link_map_each_from(struct module_map *map, uint64_t r_debug, link_map_visitor *visit,
                        void *context)
{
    enum { R_MAP = 1 };
    enum { L_ADDR, L_NAME, L_LD, L_NEXT, L_PREV };
    uint64_t previous = 0;
    uint64_t link = r_debug ? word_at(map, r_debug, R_MAP) : 0;
    char path[PATH_MAX];

    /* Checking the backward links stops at the first damaged entry, and rules out loops. */
    for (int i = 0; link && i < MAX_LINK_MAP_ENTRIES && word_at(map, link, L_PREV) == previous;
         i++) {
        struct link_map_entry entry = {word_at(map, link, L_ADDR), word_at(map, link, L_LD), path};
        if (memory_string(map, word_at(map, link, L_NAME), path, sizeof path) && *path)
            visit(context, &entry);
        previous = link;
        link = word_at(map, link, L_NEXT);
    }
}

void link_map_each(struct module_map *map, link_map_visitor *visit, void *context)
{
    link_map_each_from(map, find_r_debug(map), visit, context);
}

/* Only its header or its file can say how far a module reaches. Failing both, it is taken to run
 * from its bias to the end of the segment that holds its dynamic section. */
static void add_library(void *context, const struct link_map_entry *entry)
{
    struct module_map *map = context;
    const struct segment *data = address_space_segment(&map->snapshot->space, entry->dynamic);
    struct module *module =
        data && !module_map_find(map, entry->dynamic) ? module_create(map, entry->path) : NULL;

    if (!module)
        return;
    module->dynamic = entry->dynamic;
    if (!module_read_header(map, module, entry->bias)) {
        module->bias = entry->bias;
        module->bias_known = true;
        module->info.start = entry->bias;
        module->info.end = data->end;
        module_image(map, module);
    }
    module_map_add(map, module);
}

static const char *program_path(struct module_map *map, char *buffer, size_t size)
{
    const struct process_note *process = &map->snapshot->notes.process;
    uint64_t name = map->snapshot->notes.auxv[AT_EXECFN];

    if (name && memory_string(map, name, buffer, size) && *buffer)
        return buffer;
    if (map->finder->options.executable)
        return map->finder->options.executable;
    memcpy(buffer, process->arguments, sizeof process->arguments);
    buffer[strcspn(buffer, " ")] = '\0';
    return *buffer ? buffer : process->name;
}

static void add_program(struct module_map *map)
{
    const struct snapshot *snapshot = map->snapshot;
    const uint64_t *auxv = snapshot->notes.auxv;
    const struct segment *first = address_space_segment(&snapshot->space, auxv[AT_PHDR]);
    const struct segment *code = address_space_segment(&snapshot->space, auxv[AT_ENTRY]);
    char path[PATH_MAX];
    struct module *module = module_create(map, program_path(map, path, sizeof path));

    if (!module)
        return;
    module->is_program = true;
    if (!first || !module_read_header(map, module, first->start)) {
        if (first && code) {
            module->info.start = first->start;
            module->info.end = code->end;
        }
        module_image(map, module);
    }
    if (module_map_add(map, module))
        map->program = module;
}

/* When the list is lost, dumped headers still give build-ids to look up. */
static void add_unlisted(struct module_map *map)
{
    ARRAY_FOR_EACH (segment, &map->snapshot->space.segments) {
        struct module found = {.info.path = "[unknown]"}, *module;
        if (segment->flags & PF_W || module_map_find(map, segment->start) ||
            !module_read_header(map, &found, segment->start))
            continue;
        if ((module = arena_copy(&map->arena, &found, sizeof found)))
            module_map_add(map, module);
    }
}

void modules_from_link_map(struct module_map *map)
{
    add_program(map);
    link_map_each(map, add_library, map);
    add_unlisted(map);
}
