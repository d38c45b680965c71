/* Which module is the program. */
#include "lib/modules/discovery.h"
#include "lib/modules/module_names.h"

#include <limits.h>
#include <stdio.h>

/* After "ld.so PROGRAM", the kernel takes the loader for the program. The loader sets DT_DEBUG in
 * the true program alone, to an address in its own data. */
static struct module *program_started_by(struct module_map *map, const struct module *loader)
{
    ARRAY_FOR_EACH (module, &map->modules)
        if (*module != loader && elf_layout_find(&(*module)->layout, PT_INTERP) &&
            module_map_find(map, module_dynamic_value(map, *module, DT_DEBUG)) == loader)
            return *module;
    return NULL;
}

/* Rewrites the auxiliary vector as the loader does, to read as after an ordinary start. */
static void correct_auxv(uint64_t *auxv, const struct module *loader, const struct module *program)
{
    auxv[AT_BASE] = loader->info.start;
    auxv[AT_ENTRY] = program->bias + program->layout.header.entry;
    auxv[AT_PHDR] = program->info.start + program->layout.header.segments_offset;
    auxv[AT_PHNUM] = program->layout.count;
}

/* The surest first. The buffer is left empty if there is none. */
static void read_program_path(struct module_map *map, const struct module *program,
                              char path[PATH_MAX])
{
    const struct process_note *process = &map->snapshot->notes.process;
    uint64_t name = map->snapshot->notes.auxv[AT_EXECFN];
    bool is_worth_reading =
        !program->mapped_path || address_space_is_at_hand(&map->snapshot->space, name);

    if (name && is_worth_reading && memory_string(map, name, path, PATH_MAX) && *path)
        return;
    if (program->mapped_path)
        *path = '\0';
    else if (map->finder->options.executable)
        snprintf(path, PATH_MAX, "%s", map->finder->options.executable);
    else if (*process->arguments && *process->arguments != ' ')
        snprintf(path, PATH_MAX, "%.*s", (int)strcspn(process->arguments, " "), process->arguments);
    else
        snprintf(path, PATH_MAX, "%s", process->name);
}

static void name_program(struct module_map *map, struct module *program)
{
    char path[PATH_MAX];

    read_program_path(map, program, path);
    module_set_loaded_path(map, program, path);
}

/* With no NT_FILE, as in cores from qemu-user and from kernels before 3.7. */
static struct module *program_from_auxv(struct module_map *map)
{
    const struct snapshot *snapshot = map->snapshot;
    const uint64_t *auxv = snapshot->notes.auxv;
    const struct segment *first = address_space_segment(&snapshot->space, auxv[AT_PHDR]);
    const struct segment *code = address_space_segment(&snapshot->space, auxv[AT_ENTRY]);
    struct module *module = module_create(map);

    if (!module)
        return NULL;
    module->is_program = true;
    module_set_mapping(map, module, snapshot_file_at(snapshot, auxv[AT_PHDR]));
    name_program(map, module);
    if (!first || !module_read_header(map, module, first->start)) {
        if (first && code) {
            module->info.start = first->start;
            module->info.end = code->end;
        }
        module_image(map, module);
    }
    return module_map_add(map, module) ? module : NULL;
}

void module_map_find_program(struct module_map *map)
{
    uint64_t *auxv = map->snapshot->notes.auxv;
    struct module *started = module_map_find(map, auxv[AT_ENTRY]);

    if (!started) {
        map->program = program_from_auxv(map);
        return;
    }
    map->program = auxv[AT_BASE] ? NULL : program_started_by(map, started);
    if (map->program)
        correct_auxv(auxv, started, map->program);
    else
        map->program = started;
    map->program->is_program = true;
    name_program(map, started);
}
