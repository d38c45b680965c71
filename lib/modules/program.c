/* Which module is the program. */
#include "lib/base/libc_names.h"
#include "lib/modules/discovery.h"
#include "lib/modules/module_names.h"

#include <limits.h>
#include <stdio.h>

/* The first word of the command line, or the second after "ld.so". Empty if options follow that. */
static void read_command(const struct module_map *map, char path[PATH_MAX])
{
    const char *rest = map->snapshot->notes.process.arguments;

    do {
        size_t length = strcspn(rest, " ");
        snprintf(path, PATH_MAX, "%.*s", (int)length, rest);
        rest += length + (rest[length] == ' ');
    } while (*rest && *rest != '-' && path_is_loader(path));
    if (path_is_loader(path))
        *path = '\0';
}

/* The loader sets DT_DEBUG in the program alone, to an address in its own data. */
static struct module *loader_of(struct module_map *map, const struct module *module)
{
    return elf_layout_find(&module->layout, PT_INTERP)
               ? module_map_find(map, module_dynamic_value(map, module, DT_DEBUG))
               : NULL;
}

/* After "ld.so PROGRAM", the kernel takes the loader for the program. With no headers in the core,
 * only the command line tells which module that is. */
static struct module *program_started_by(struct module_map *map, const struct module *loader)
{
    char command[PATH_MAX] = "";

    if (!loader->header_dumped && path_is_loader(loader->info.path))
        read_command(map, command);
    ARRAY_FOR_EACH (module, &map->modules)
        if (*module != loader &&
            (loader_of(map, *module) == loader ||
             (*command && strcmp(basename((*module)->info.path), basename(command)) == 0)))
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

/* The kernel runs a "#!" script as INTERPRETER [OPTION] SCRIPT, and leaves the script in AT_EXECFN.
 * If `path` is such a script, this replaces it with the interpreter. The command line in the notes
 * would not do, since it is cut at 80 bytes. */
static void replace_script_path(struct module_map *map, char path[PATH_MAX])
{
    struct address_space *space = &map->snapshot->space;
    uint64_t argc = snapshot_find_argc(map->snapshot, map->snapshot->notes.auxv[AT_EXECFN], true);
    uint64_t argv[3];
    char argument[PATH_MAX];

    for (size_t i = 0; argc && i < LENGTH(argv); i++) {
        if (!address_space_word(space, argc + (i + 1) * space->format.word_size, &argv[i]) ||
            !address_space_is_at_hand(space, argv[i]) ||
            !memory_string(map, argv[i], argument, PATH_MAX))
            return;
        if (strcmp(argument, path) == 0) {
            memory_string(map, argv[0], path, PATH_MAX);
            return;
        }
    }
}

/* From the most reliable source that has one. The path is empty if none does. */
static void read_program_path(struct module_map *map, const struct module *program,
                              char path[PATH_MAX])
{
    const struct process_note *process = &map->snapshot->notes.process;
    uint64_t name = map->snapshot->notes.auxv[AT_EXECFN];
    bool is_worth_reading =
        !program->mapped_path || address_space_is_at_hand(&map->snapshot->space, name);

    if (name && is_worth_reading && memory_string(map, name, path, PATH_MAX) && *path &&
        !path_is_loader(path)) {
        if (!program->mapped_path || strcmp(basename(path), basename(program->mapped_path)) != 0)
            replace_script_path(map, path);
        return;
    }
    if (map->finder->options.executable && !program->mapped_path)
        snprintf(path, PATH_MAX, "%s", map->finder->options.executable);
    else
        read_command(map, path);
    if (!*path && !program->mapped_path)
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

/* For where the auxiliary vector is lost, or tells of a packer's stub that is gone. */
static struct module *program_from_dynamic_sections(struct module_map *map)
{
    ARRAY_FOR_EACH (module, &map->modules) {
        const struct module *loader = loader_of(map, *module);
        if (loader) {
            correct_auxv(map->snapshot->notes.auxv, loader, *module);
            return *module;
        }
    }
    return NULL;
}

void module_map_find_program(struct module_map *map)
{
    uint64_t *auxv = map->snapshot->notes.auxv;
    struct module *started = module_map_find(map, auxv[AT_ENTRY]);

    if (!started && !(started = program_from_dynamic_sections(map))) {
        map->program = program_from_auxv(map);
        return;
    }
    map->program = auxv[AT_BASE] ? NULL : program_started_by(map, started);
    if (map->program)
        correct_auxv(auxv, started, map->program);
    else
        map->program = started;
    map->program->is_program = true;
    name_program(map, map->program);
}
