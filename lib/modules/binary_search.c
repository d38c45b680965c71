#include "lib/modules/binary_search.h"

#include "lib/base/text.h"
#include "lib/modules/link_map.h"
#include "lib/modules/module_names.h"

/* objcopy --only-keep-debug keeps the program headers, but none of the code. */
static bool is_debug_file(const struct elf_file *file)
{
    for (size_t i = 0; i < file->section_count; i++)
        if (file->sections[i].flags & SHF_EXECINSTR && file->sections[i].type == SHT_NOBITS &&
            strcmp(file->sections[i].name, ".text") == 0)
            return true;
    return false;
}

/* A file that is still where the process loaded it, and was written after the core, has been built
 * again. The times of copies, as in a sysroot or a search folder, say nothing. */
static bool is_rebuilt(const struct module_map *map, const struct elf_file *file)
{
    uint64_t dumped = map->snapshot->input.modified;

    return file->root == &map->finder->sysroot && !map->finder->options.sysroot && dumped &&
           file->stamp.modified > dumped;
}

static bool accept_binary(struct file_query *query, const struct elf_file *file)
{
    struct binary_search *search = query->context;
    const char *build_id = file->identity.build_id;
    uint64_t key = file->stamp.inode ^ file->stamp.device << 32;
    const char *earlier_objection = table_get(&search->refused, key);

    if (is_debug_file(file))
        return query_refuse(query, "is a debug file, with no code");
    if (earlier_objection)
        return query_refuse(query, earlier_objection);
    search->match = module_match(search->map->snapshot, search->module, file);
    if (search->match.evidence &&
        !(search->match.doubt && !build_id && is_rebuilt(search->map, file)))
        return true;
    search->found_other_build = true;
    if (search->match.evidence) {
        /* It is not counted as refused, since a search folder may yet offer the same file. */
        if (!search->newer_path)
            search->newer_path = arena_string(&search->refusals.arena, file->shown_path);
        return query_refuse(query, "has no build-id and is newer than the core");
    }
    table_put(&search->refused, key, (void *)search->match.objection);
    warnings_add(&search->refusals, "build-mismatch", "%s%s%s%s %s", file->shown_path,
                 build_id ? " (build-id " : "", build_id ? build_id : "", build_id ? ")" : "",
                 search->match.objection);
    return query_refuse(query, search->match.objection);
}

static void query_given_executable(struct file_query *query, struct binary_search *search)
{
    const char *path = query->finder->options.executable;

    query_path(query, &query->finder->host, "%s", path);
    if (!query->found && !query->found_unreadable)
        warnings_add(query->warnings, "build-mismatch",
                     "the executable given, %s, is not the program that made this core, and was "
                     "not used",
                     path);
    binary_search_deinit(search);
    *search = (struct binary_search){search->map, search->module, search->match};
}

/* A path under /proc or /dev/fd would lead to our own files, not to those of the crashed process.
 */
static bool is_relative_to_process(const char *path)
{
    return text_starts_with(path, "/proc/") || text_starts_with(path, "/dev/fd/");
}

static void query_name(struct file_query *query, const struct module_map *map, const char *path)
{
    if (!path || is_relative_to_process(path))
        return;
    query_path(query, &query->finder->sysroot, "%s", path);
    /* The link map has a path as dlopen got it. The program's folder is the likeliest base. */
    if (*path != '/' && map->program && map->program->image)
        query_beside(query, map->program->image->binary, path);
}

static void query_folders_for(struct file_query *query, const char *path)
{
    query->path = path;
    query_folders(query, "");
}

static struct file_query query_for(struct binary_search *search, struct warnings *warnings)
{
    const struct module *module = search->module;

    return (struct file_query){search->map->finder,
                               module->info.build_id,
                               NULL,
                               accept_binary,
                               search,
                               warnings,
                               .offset_in_archive = module->first_offset,
                               .refusals = &search->refusals,
                               .role = "binary",
                               .owner = module->info.path};
}

struct elf_file *binary_search_run(struct binary_search *search)
{
    struct module_map *map = search->map;
    const struct module *module = search->module;
    const char *shown = module->info.path;
    const char *other = shown == module->loaded_path ? module->mapped_path : module->loaded_path;
    struct file_query query = query_for(search, &map->snapshot->warnings);

    if (module->is_program && map->finder->options.executable)
        query_given_executable(&query, search);
    query_name(&query, map, shown);
    query_name(&query, map, other);
    query_folders_for(&query, shown);
    if (!query.found && module->mapped_path && !module->loaded_path && !module->info.deleted &&
        !module->is_program) {
        link_map_name_the_rest(map);
        query_name(&query, map, other = module->loaded_path);
    }
    /* A build-id finds a file in the search folders under any name. */
    if (!query.found && !query.build_id) {
        query_folders_for(&query, other);
        query_folders_for(&query, module_soname(map, module));
    }
    query_fetch(&query, INQUEST_ARTIFACT_EXECUTABLE);
    search->found_unreadable = query.found_unreadable;
    return query.found;
}

struct elf_file *binary_search_quietly(struct binary_search *search)
{
    const struct module *module = search->module;
    CLEANUP(warnings_deinit) struct warnings ignored = {0};
    struct file_query query = query_for(search, &ignored);

    query_name(&query, search->map, module->info.path);
    query_folders_for(&query, module->info.path);
    return query.found;
}

void binary_search_warn(const struct binary_search *search, bool is_needed)
{
    const struct module *module = search->module;
    struct warnings *warnings = &search->map->snapshot->warnings;
    const char *label = module->info.build_id ? " with build-id " : "",
               *build_id = module->info.build_id ? module->info.build_id : "";
    const char *options =
        module->is_program ? "--executable, --sysroot or --search" : "--sysroot or --search";
    const char *name = strcmp(module->info.path, UNKNOWN_PATH) != 0 ? module->info.path
                       : module->is_program                         ? "the program"
                                                                    : "a nameless module";

    if (search->newer_path)
        warnings_add(warnings, "build-mismatch",
                     "%s has no build-id and is newer than the core, and was not used; if it is "
                     "the same build, %s--search accepts it",
                     search->newer_path, module->is_program ? "--executable or " : "");
    ARRAY_FOR_EACH (refusal, &search->refusals.list)
        warnings_add(warnings, refusal->code, "%s, and was not used; supply %s%s%s through %s",
                     refusal->message, name, label, build_id, options);
    if (is_needed && !search->refusals.list.count && !search->newer_path &&
        !search->found_unreadable)
        warnings_add(warnings, "missing-file", "%s%s%s was not found; supply it through %s", name,
                     label, build_id, options);
}

void binary_search_deinit(struct binary_search *search)
{
    warnings_deinit(&search->refusals);
    table_deinit(&search->refused);
}
