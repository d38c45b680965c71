/* The dynamic linker's list: the names that libraries were loaded by, and those libraries that
 * neither a header nor NT_FILE has shown. */
#include "lib/modules/link_map.h"

#include "lib/modules/module_names.h"

#include <limits.h>

enum { MAX_LINK_MAP_ENTRIES = 1 << 16 };

struct walk {
    struct module_map *map;
    /* dlopen puts entries anywhere in the heap. Such a walk ends at the first that would take a
     * further pass over a compressed core, and opens no file for a name. */
    bool only_at_hand;
    link_map_visitor *visit;
    void *context;
};

static bool may_read(const struct walk *walk, uint64_t address)
{
    return !walk->only_at_hand || address_space_is_at_hand(&walk->map->snapshot->space, address);
}

static uint64_t word_at(const struct walk *walk, uint64_t base, unsigned index)
{
    struct address_space *space = &walk->map->snapshot->space;
    uint64_t word, address = base + (uint64_t)index * space->format.word_size;

    return may_read(walk, address) && address_space_word(space, address, &word) ? word : 0;
}

static uint64_t find_r_debug(const struct walk *walk)
{
    const struct module *program = walk->map->program;
    const struct elf_segment *dynamic =
        program ? elf_layout_find(&program->layout, PT_DYNAMIC) : NULL;

    return dynamic && may_read(walk, program->bias + dynamic->address)
               ? module_dynamic_value(walk->map, program, DT_DEBUG)
               : 0;
}

static void walk_from(const struct walk *walk, uint64_t r_debug)
{
    enum { R_MAP = 1 };
    enum { L_ADDR, L_NAME, L_LD, L_NEXT, L_PREV };
    uint64_t previous = 0;
    uint64_t link = r_debug ? word_at(walk, r_debug, R_MAP) : 0;
    char path[PATH_MAX];

    /* Checking the backward links stops at the first damaged entry, and rules out loops. */
    for (int i = 0; link && i < MAX_LINK_MAP_ENTRIES && word_at(walk, link, L_PREV) == previous;
         i++) {
        struct link_map_entry entry = {word_at(walk, link, L_ADDR), word_at(walk, link, L_LD), path,
                                       link};
        uint64_t name = word_at(walk, link, L_NAME);
        if (may_read(walk, name) && memory_string(walk->map, name, path, sizeof path) && *path)
            walk->visit(walk->context, &entry);
        previous = link;
        link = word_at(walk, link, L_NEXT);
    }
}

void link_map_each_from(struct module_map *map, uint64_t r_debug, link_map_visitor *visit,
                        void *context)
{
    walk_from(&(struct walk){map, false, visit, context}, r_debug);
}

void link_map_each(struct module_map *map, link_map_visitor *visit, void *context)
{
    struct walk walk = {map, false, visit, context};

    walk_from(&walk, find_r_debug(&walk));
}

static void describe_module(struct module_map *map, struct module *module,
                            const struct link_map_entry *entry)
{
    module_set_loaded_path(map, module, entry->path);
    if (module->header_dumped || module->image)
        return;
    module->dynamic = entry->dynamic;
    module->bias = entry->bias;
    module->bias_known = true;
}

static void describe_known(void *map, const struct link_map_entry *entry)
{
    struct module *module = module_map_find(map, entry->dynamic);

    if (module && !module->is_vdso && !module->loaded_path)
        describe_module(map, module, entry);
}

/* Only its header or its file can say how far a module reaches. Failing both, it is taken to run
 * from its bias to the end of the segment that holds its dynamic section. */
static void describe_or_add(void *context, const struct link_map_entry *entry)
{
    struct module_map *map = context;
    const struct segment *data = address_space_segment(&map->snapshot->space, entry->dynamic);
    struct module *module =
        data && !module_map_find(map, entry->dynamic) ? module_create(map) : NULL;

    if (!module) {
        describe_known(map, entry);
        return;
    }
    module_set_mapping(map, module, snapshot_file_at(map->snapshot, entry->dynamic));
    describe_module(map, module, entry);
    if (!module_read_header(map, module, entry->bias)) {
        module->info.start = entry->bias;
        module->info.end = data->end;
        module_image(map, module);
    }
    module_map_add(map, module);
}

void modules_from_link_map(struct module_map *map)
{
    /* With NT_FILE, the list seldom has anything to add. */
    struct walk walk = {map, map->program && map->program->mapping, describe_or_add, map};

    map->link_map_exhausted = !walk.only_at_hand;
    walk_from(&walk, find_r_debug(&walk));
}

void link_map_name_the_rest(struct module_map *map)
{
    if (map->link_map_exhausted || !map->program)
        return;
    map->link_map_exhausted = true;
    /* A system that lacks the program lacks its libraries too, so their names would not help. */
    if (module_image(map, map->program))
        link_map_each(map, describe_known, map);
}
