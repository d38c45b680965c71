/* Modules whose headers were not dumped, from NT_FILE. That lists every mapped file: data files and
 * second copies too. */
#include "lib/modules/discovery.h"
#include "lib/modules/module_names.h"

/* gdb leaves out the segments that it does not dump. A data file is seldom mapped in pieces. */
static bool may_be_code(const struct snapshot *snapshot, const struct file_mapping *file,
                        bool is_first)
{
    const struct segment *segment = address_space_segment(&snapshot->space, file->start);
    return segment ? segment->flags & PF_X : !is_first;
}

/* The loader leaves inaccessible mappings between segments. Their file offsets mean nothing. */
static bool is_gap(const struct snapshot *snapshot, const struct file_mapping *file)
{
    const struct segment *segment = address_space_segment(&snapshot->space, file->start);
    return segment && !segment->flags;
}

/* Several segments can share a file's first page. Once past it, only another copy goes back. */
static bool starts_another_copy(const struct snapshot *snapshot, const struct file_mapping *last,
                                const struct file_mapping *next)
{
    /* A library's last segment is writable, so gdb dumps it. One that gdb left out may be a gap. */
    if (last->offset && !address_space_segment(&snapshot->space, last->start))
        return false;
    return !next->offset && last->offset + (last->end - last->start) > snapshot->page_size;
}

/* Libraries in one archive share its name. Each begins with a segment that is not writable. */
static bool starts_next_member(const struct snapshot *snapshot, const struct file_mapping *last,
                               const struct file_mapping *next)
{
    const struct segment *before = address_space_segment(&snapshot->space, last->start),
                         *after = address_space_segment(&snapshot->space, next->start);

    return next->offset < last->offset ||
           (before && before->flags & PF_W && !(after && after->flags & PF_W));
}

/* With no header to go by, a module is a run of mappings of one file, with code among them. */
static size_t take_mappings_of_file(const struct snapshot *snapshot, struct module *module,
                                    const struct file_mapping *files, size_t count)
{
    bool has_code = may_be_code(snapshot, files, true);
    const struct file_mapping *last = files;
    size_t taken = 1;

    for (; taken < count && strcmp(files[taken].path, files->path) == 0; taken++) {
        if (is_gap(snapshot, &files[taken]))
            continue;
        if (starts_another_copy(snapshot, last, &files[taken]) ||
            (files->offset && starts_next_member(snapshot, last, &files[taken])))
            break;
        last = &files[taken];
        has_code |= may_be_code(snapshot, last, false);
    }
    module->first_offset = files->offset;
    module->info.start = files->start;
    module->info.end = has_code ? last->end : files->start;
    return taken;
}

/* Returns how many of the mappings it has dealt with. */
static size_t add_module(struct module_map *map, const struct file_mapping *files, size_t count)
{
    struct snapshot *snapshot = map->snapshot;
    uint8_t byte;

    /* If the start of the file was dumped, it has been judged by its header. */
    if (module_map_covers(map, files) ||
        (!files->offset && address_space_read(&snapshot->space, files->start, &byte, 1)))
        return 1;
    struct module *module = module_create(map);
    if (!module)
        return 1;
    size_t taken = take_mappings_of_file(snapshot, module, files, count);
    module_set_mapping(map, module, files);
    module_map_add(map, module);
    return taken;
}

/* V8 maps its built-in functions again, within reach of the code that it generates. */
static struct module *original_of(const struct module_map *map, const struct module *copy)
{
    if (copy->header_dumped || !copy->first_offset)
        return NULL;
    ARRAY_FOR_EACH (module, &map->modules)
        if ((*module)->header_dumped && (*module)->mapping && !(*module)->first_offset &&
            strcmp((*module)->mapping->path, copy->mapping->path) == 0)
            return *module;
    return NULL;
}

void modules_from_file_note(struct module_map *map)
{
    const struct notes *notes = &map->snapshot->notes;

    for (size_t i = 0; i < notes->file_count;)
        i += add_module(map, notes->files + i, notes->file_count - i);
    ARRAY_FOR_EACH (module, &map->modules)
        (*module)->original = original_of(map, *module);
}
