/* What a debugger reads to find a process's libraries and threads. */
#include "lib/base/libc_names.h"
#include "lib/modules/link_map.h"
#include "lib/slim/selection.h"

#include <sys/param.h>

enum {
    /* glibc's struct pthread, and a link map entry, both fit around a pointer into them. */
    AROUND_POINTER = 2304,
    MAX_LIBRARY_DATA = 256 << 10,
};

/* False unless the pointer is into writable memory. */
static bool keep_around(struct selection *selection, struct address_space *space, uint64_t pointer)
{
    const struct segment *segment = address_space_segment(space, pointer);

    if (!segment || !(segment->flags & PF_W))
        return false;
    selection_keep(selection, pointer - MIN(pointer - segment->start, AROUND_POINTER),
                   pointer + MIN(segment->end - pointer, AROUND_POINTER));
    return true;
}

/* Keeps what a word points at, and if that is a node of a doubly linked ring, the other nodes. A
 * thread that has exited unjoined is in such a ring, though no stack leads to it. */
static void keep_pointed_at(struct selection *selection, struct address_space *space, uint64_t head,
                            size_t *nodes_left)
{
    uint64_t node = head, next, previous;

    while (*nodes_left && address_space_word(space, node, &next) && next != head &&
           keep_around(selection, space, next) &&
           address_space_word(space, next + space->format.word_size, &previous) &&
           previous == node) {
        node = next;
        --*nodes_left;
    }
}

static bool is_loader(const struct module_map *map, const struct module *module)
{
    uint64_t loader = map->snapshot->notes.auxv[AT_BASE];

    return loader && loader >= module->info.start && loader < module->info.end;
}

static void keep_module(struct selection *selection, struct module_map *map, struct module *module,
                        size_t *nodes_left)
{
    struct address_space *space = &map->snapshot->space;
    /* Before glibc 2.34 the threads' lists were not the loader's. The C library's own data is not
     * followed, since it points all over the heap. */
    bool has_lists = is_loader(map, module) || strstr(module->info.path, "/libpthread");

    /* Where no header was dumped, only the file says where the data is. */
    if (!module->layout.count &&
        (has_lists || module->is_program || path_is_libc(module->info.path)))
        module_image(map, module);
    if (module->is_vdso)
        selection_keep(selection, module->info.start, module->info.end);
    for (size_t i = 0; i < module->layout.count; i++) {
        const struct elf_segment *segment = &module->layout.segments[i];
        bool is_data = segment->type == PT_LOAD && segment->flags & PF_W;
        uint64_t start = module->bias + segment->address;
        uint64_t end =
            start + MIN(has_lists ? segment->memory_size : segment->file_size, MAX_LIBRARY_DATA);
        if (segment->type == PT_DYNAMIC ||
            (is_data && (has_lists || path_is_libc(module->info.path))))
            selection_keep(selection, start, end);
        for (uint64_t at = start; is_data && has_lists && at < end; at += space->format.word_size)
            keep_pointed_at(selection, space, at, nodes_left);
    }
}

static void note_path(void *context, const struct link_map_entry *entry)
{
    struct selection *selection = context;
    char *path = strdup(entry->path);

    if (!path || !ARRAY_PUSH(&selection->library_paths, path)) {
        free(path);
        selection->failed = true;
    }
}

/* A static program's data has the C library's mixed in, so only the library's lists are kept. */
static void keep_static_program(struct selection *selection, struct module_map *map,
                                size_t *nodes_left)
{
    static const char *const thread_lists[] = {"_dl_stack_used", "_dl_stack_user", "stack_used",
                                               "__stack_user"};

    for (size_t i = 0; i < LENGTH(thread_lists); i++) {
        uint64_t head = module_variable(map, map->program, thread_lists[i]);
        if (head)
            keep_pointed_at(selection, &map->snapshot->space, head, nodes_left);
    }
    link_map_each_from(map, module_variable(map, map->program, "_r_debug"), note_path, selection);
}

void selection_add_for_debugger(struct selection *selection, struct module_map *map)
{
    /* Each ring is walked once from its head, and once more from any node that the data holds. */
    size_t nodes_left = 4 * (size_t)NOTES_MAX_THREADS;

    ARRAY_FOR_EACH (module, &map->modules)
        keep_module(selection, map, *module, &nodes_left);
    link_map_each(map, note_path, selection);
    if (map->program && !map->snapshot->notes.auxv[AT_BASE])
        keep_static_program(selection, map, &nodes_left);
}
