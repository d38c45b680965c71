/* Finds the files of a module: on disk, in the core itself, or failing those a debug file alone. */
#include "lib/modules/discovery.h"
#include "lib/modules/match.h"

#include <sys/param.h>

static const uint64_t MAX_COPY_SIZE = 256 << 20;

struct binary_search {
    struct module_map *map;
    struct module *module;
    struct match match;
    const char *other_build; /* the first file that was turned down */
};

/* objcopy --only-keep-debug keeps the program headers, but none of the code. */
static bool is_debug_file(const struct elf_file *file)
{
    for (size_t i = 0; i < file->section_count; i++)
        if (file->sections[i].flags & SHF_EXECINSTR && file->sections[i].type == SHT_NOBITS &&
            strcmp(file->sections[i].name, ".text") == 0)
            return true;
    return false;
}

static bool accept_binary(struct file_query *query, const struct elf_file *file)
{
    struct binary_search *search = query->context;
    const char *build_id = file->identity.build_id;

    if (is_debug_file(file))
        return false;
    search->match = module_match(search->map->snapshot, search->module, file);
    if (!search->match.evidence && !search->other_build)
        search->other_build = arena_format(&search->map->arena, "%s%s%s%s", file->shown_path,
                                           build_id ? " (build-id " : "", build_id ? build_id : "",
                                           build_id ? ")" : "");
    return search->match.evidence;
}

static struct elf_file *find_binary(struct binary_search *search)
{
    struct module_map *map = search->map;
    const struct module *module = search->module;
    struct finder *finder = map->finder;
    const char *path = module->info.path;
    struct file_query query = {finder, module->info.build_id,   path, accept_binary,
                               search, &map->snapshot->warnings};

    if (module->is_program && finder->options.executable) {
        query_path(&query, &finder->host, "%s", finder->options.executable);
        if (!query.found)
            warnings_add(&map->snapshot->warnings, "build-mismatch",
                         "the executable given, %s, is not the program that made this core, and "
                         "was not used",
                         finder->options.executable);
        search->other_build = NULL;
    }
    query_path(&query, &finder->sysroot, "%s", path);
    /* The link map has a path as dlopen got it. The program's folder is the likeliest base. */
    if (*path != '/' && map->program && map->program->image)
        query_beside(&query, map->program->image->binary, path);
    query_stores(&query, "");
    query_fetch(&query, INQUEST_ARTIFACT_EXECUTABLE);
    return query.found;
}

static bool has_dumped_unwind_tables(struct module_map *map, const struct module *module)
{
    const struct elf_segment *tables = elf_layout_find(&module->layout, PT_GNU_EH_FRAME);
    uint8_t byte;

    return tables &&
           address_space_read(&map->snapshot->space, module->bias + tables->address, &byte, 1);
}

/* Rebuilds the file from its dumped segments. The vDSO is mapped whole, with its section headers.
 */
static struct elf_file *copy_from_memory(struct module_map *map, const struct module *module)
{
    struct address_space *space = &map->snapshot->space;
    uint64_t size = module->info.end - module->info.start;
    uint8_t *bytes = size <= MAX_COPY_SIZE ? arena_reserve(&map->arena, size) : NULL;

    if (!bytes)
        return NULL;
    if (module->is_vdso)
        address_space_read(space, module->info.start, bytes, size);
    for (size_t i = 0; !module->is_vdso && i < module->layout.count; i++) {
        const struct elf_segment *load = &module->layout.segments[i];
        if (load->type == PT_LOAD && load->offset < size)
            address_space_read(space, module->bias + load->address, bytes + load->offset,
                               MIN(load->file_size, size - load->offset));
    }
    struct elf_file *file = elf_file_from_bytes(bytes, size);
    if (file) {
        file->shown_path = module->info.path;
        file->relocated_by = module->bias;
    }
    return file;
}

/* An image that only this process can use. */
static struct image *image_from_memory(struct module_map *map, const struct module *module)
{
    const struct inquest_options *options = &map->finder->options;

    if (!module->header_dumped || !(module->is_vdso || has_dumped_unwind_tables(map, module)) ||
        (options->allow_file && !options->allow_file(options->context, module->info.path)))
        return NULL;
    struct elf_file *file = copy_from_memory(map, module);
    struct image *image =
        file ? image_create(map->finder, module->info.path, module->info.build_id, file) : NULL;
    return image && arena_defer(&map->arena, image_destroy, image) ? image : NULL;
}

static struct image *image_from_debug_file(struct module_map *map, const struct module *module)
{
    if (!module->info.build_id)
        return NULL;
    struct image *image =
        image_store_get(map->images, map->finder, module->info.path, module->info.build_id, NULL);
    return image && image_debug_file(image) ? image : NULL;
}

static void warn_of_missing_binary(const struct binary_search *search)
{
    const struct inquest_module *info = &search->module->info;
    struct warnings *warnings = &search->map->snapshot->warnings;
    const char *label = info->build_id ? " with build-id " : "",
               *build_id = info->build_id ? info->build_id : "";
    const char *options = search->module->is_program ? "--executable, --sysroot or --search"
                                                     : "--sysroot or --search";

    if (search->other_build)
        warnings_add(warnings, "build-mismatch",
                     "%s is not the build that ran, and was not used; supply %s%s%s through %s",
                     search->other_build, info->path, label, build_id, options);
    else
        warnings_add(warnings, "missing-file", "%s%s%s was not found; supply it through %s",
                     info->path, label, build_id, options);
}

static void use_binary(struct module_map *map, struct module *module, struct elf_file *binary,
                       struct match match)
{
    module->image = image_store_get(map->images, map->finder, module->info.path,
                                    binary->identity.build_id, binary);
    if (!module->image || !module->image->binary)
        return;
    module->info.matched_by = match.evidence;
    if (module->header_dumped)
        return;
    struct inquest_module mapped = module->info;
    module->bias = match.bias;
    module_set_layout(map, module, &module->image->binary->layout);
    /* One that is in the map already keeps its place there. */
    if (module_map_find(map, mapped.start) == module)
        module->info = mapped;
}

static struct image *image_of_original(struct module_map *map, struct module *copy)
{
    const struct elf_layout *layout = &copy->original->layout;
    const struct file_mapping *mapping = snapshot_file_at(map->snapshot, copy->info.start);

    for (const struct elf_segment *load = layout->segments; load < layout->segments + layout->count;
         load++)
        if (load->type == PT_LOAD && load->flags & PF_X && mapping &&
            mapping->end == copy->info.end &&
            copy->first_offset >= page_floor(map->snapshot, load->offset) &&
            copy->first_offset < load->offset + load->file_size &&
            module_image(map, copy->original)) {
            copy->bias = copy->info.start - (load->address + copy->first_offset - load->offset);
            copy->info.matched_by = copy->original->info.matched_by;
            return copy->original->image;
        }
    copy->info.status = INQUEST_MODULE_MISSING;
    return NULL;
}

struct image *module_image(struct module_map *map, struct module *module)
{
    struct binary_search search = {map, module};

    if (module->sought)
        return module->image;
    module->sought = true;
    if (module->original)
        return module->image = image_of_original(map, module);

    struct elf_file *binary = module->is_vdso ? NULL : find_binary(&search);
    if (binary) {
        use_binary(map, module, binary, search.match);
    } else if (!(module->image = image_from_memory(map, module)) && !module->is_vdso) {
        warn_of_missing_binary(&search);
        module->image = image_from_debug_file(map, module);
        module->info.matched_by = module->image ? "build-id" : NULL;
    }
    if (!module->image)
        module->info.status = search.other_build ? INQUEST_MODULE_MISMATCH : INQUEST_MODULE_MISSING;
    return module->image;
}
