/* Modules from NT_FILE, which lists every mapped file: data files and second copies too. */
#include "lib/modules/discovery.h"

#include <sys/param.h>

/* A program that maps an ELF file to read it gets one flat, inexecutable copy. */
static bool is_loaded(const struct snapshot *snapshot, const struct module *module,
                      const char *path)
{
    bool has_code = false;

    for (size_t i = 0; i < module->layout.count; i++) {
        const struct elf_segment *load = &module->layout.segments[i];
        if (load->type != PT_LOAD || !load->file_size)
            continue;
        uint64_t address = module->bias + load->address;
        const struct file_mapping *file = snapshot_file_at(snapshot, address);
        const struct segment *segment = address_space_segment(&snapshot->space, address);
        if (file && (file->offset + (address - file->start) != load->offset ||
                     strcmp(file->path, path) != 0))
            return false;
        has_code |= load->flags & PF_X && (segment ? segment->flags & PF_X : file != NULL);
    }
    return has_code;
}

/* gdb leaves out the segments that it does not dump. A data file is seldom mapped in pieces. */
static bool may_be_code(const struct snapshot *snapshot, const struct file_mapping *file,
                        bool is_first)
{
    const struct segment *segment = address_space_segment(&snapshot->space, file->start);
    return segment ? segment->flags & PF_X : !is_first;
}

/* The loader leaves these between segments. Their offsets mean nothing. */
static bool is_gap(const struct snapshot *snapshot, const struct file_mapping *file)
{
    const struct segment *segment = address_space_segment(&snapshot->space, file->start);
    return segment && !segment->flags;
}

/* Several segments can share a file's first page. Once past it, only another copy goes back. */
static bool starts_over(const struct snapshot *snapshot, const struct file_mapping *last,
                        const struct file_mapping *next)
{
    /* What gdb left out is no copy's last segment, which is writable. It may be a gap. */
    if (last->offset && !address_space_segment(&snapshot->space, last->start))
        return false;
    return !next->offset && last->offset + (last->end - last->start) > snapshot->page_size;
}

/* With no header to go by, a module is a run of mappings of one file, with code among them. */
static size_t take_run(const struct snapshot *snapshot, struct module *module,
                       const struct file_mapping *files, size_t count)
{
    bool has_code = may_be_code(snapshot, files, true);
    const struct file_mapping *last = files;
    size_t taken = 1;

    for (; taken < count && strcmp(files[taken].path, files->path) == 0; taken++) {
        if (is_gap(snapshot, &files[taken]))
            continue;
        if (starts_over(snapshot, last, &files[taken]))
            break;
        last = &files[taken];
        has_code |= may_be_code(snapshot, last, false);
    }
    module->first_offset = files->offset;
    module->info.start = files->start;
    module->info.end = has_code ? last->end : files->start;
    return taken;
}

static bool is_part_of_module(const struct module_map *map, const struct file_mapping *file)
{
    const struct module *module = module_map_find(map, file->start);
    const struct file_mapping *first =
        module ? snapshot_file_at(map->snapshot, module->info.start) : NULL;

    return first && strcmp(first->path, file->path) == 0;
}

/* Returns how many of the mappings it has dealt with. */
static size_t add_module(struct module_map *map, const struct file_mapping *files, size_t count)
{
    struct snapshot *snapshot = map->snapshot;
    struct module *module = is_part_of_module(map, files) ? NULL : module_create(map, files->path);
    size_t taken = 1;
    uint8_t byte;

    if (!module)
        return taken;
    if (files->offset || !address_space_read(&snapshot->space, files->start, &byte, 1))
        taken = take_run(snapshot, module, files, count);
    else if (!module_read_header(map, module, files->start) ||
             !is_loaded(snapshot, module, files->path))
        return taken;
    module_map_add(map, module);
    return taken;
}

/* V8 maps its built-in functions again, within reach of the code that it generates. */
static struct module *original_of(const struct module_map *map, const struct module *copy)
{
    if (copy->header_dumped || !copy->first_offset)
        return NULL;
    ARRAY_FOR_EACH (module, &map->modules)
        if ((*module)->header_dumped && (*module)->info.deleted == copy->info.deleted &&
            strcmp((*module)->info.path, copy->info.path) == 0)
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
    map->program = module_map_find(map, notes->auxv[AT_ENTRY]);
    if (map->program)
        map->program->is_program = true;
}
