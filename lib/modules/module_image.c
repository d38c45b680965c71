/* Finds the files of a module: on disk, in the core itself, or failing those a debug file alone. */
#include "lib/base/cleanup.h"
#include "lib/elf/symbol_source.h"
#include "lib/elf/symbol_table.h"
#include "lib/modules/binary_search.h"
#include "lib/modules/discovery.h"

#include <sys/param.h>

static const uint64_t MAX_COPY_SIZE = 256 << 20;

static bool has_dumped_unwind_tables(struct module_map *map, const struct module *module)
{
    const struct elf_segment *tables = elf_layout_find(&module->layout, PT_GNU_EH_FRAME);
    uint8_t byte;

    return tables &&
           address_space_read(&map->snapshot->space, module->bias + tables->address, &byte, 1);
}

/* Rebuilds the file from its dumped segments. The vDSO is mapped whole, sections and all. */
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
        image_set_get(map->images, map->finder, module->info.path, module->info.build_id, NULL);
    return image && image_debug_file(image) ? image : NULL;
}

static void use_binary(struct module_map *map, struct module *module, struct elf_file *binary,
                       struct match match)
{
    module->image = image_set_get(map->images, map->finder, module->info.path,
                                  binary->identity.build_id, binary);
    if (!module->image || !module->image->binary)
        return;
    module->info.matched_by = match.evidence;
    /* From binutils 2.44 this note lies beyond the page that is dumped. */
    if (!module->info.package)
        module->info.package = module->image->binary->identity.package;
    if (match.doubt)
        warnings_add(&map->snapshot->warnings, "unverified-file",
                     "%s may not be the build that ran: %s. If it was rebuilt since, its names and "
                     "lines are wrong",
                     module->image->binary->shown_path, match.doubt);
    if (module->header_dumped)
        return;
    struct inquest_module mapped = module->info;
    module->bias = match.bias;
    module_set_layout(map, module, &module->image->binary->layout);
    /* The map is sorted by address, so a module that is in it already keeps its extent. */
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
    if (!module || module->sought)
        return module ? module->image : NULL;
    module->sought = true;
    if (module->original)
        return module->image = image_of_original(map, module);

    WARN_ABOUT(&map->snapshot->warnings, &module->info);
    CLEANUP(binary_search_deinit) struct binary_search search = {map, module};
    struct elf_file *binary = module->is_vdso ? NULL : binary_search_run(&search);
    if (binary) {
        use_binary(map, module, binary, search.match);
    } else {
        if ((module->image = image_from_memory(map, module)))
            finder_trace(map->finder, "binary of %s: the copy in the core: taken",
                         module->info.path);
        binary_search_warn(&search, !module->image && !module->is_vdso);
        if (!module->image && !module->is_vdso &&
            (module->image = image_from_debug_file(map, module)))
            module->info.matched_by = "build-id";
    }
    /* A copy from memory that has no build-id leads to no debug file, so names are still lacking.
     */
    if (search.found_other_build && !binary && (!module->image || !module->info.build_id))
        module->info.status = INQUEST_MODULE_MISMATCH;
    else if (!module->image)
        module->info.status = INQUEST_MODULE_MISSING;
    return module->image;
}

bool module_symbol_at(struct module_map *map, struct module *module, uint64_t address,
                      struct symbol *symbol)
{
    struct image *image = module_image(map, module);

    return image && symbol_table_find(image_symbols(image), address - module->bias, symbol);
}

static void take_address(void *address, const struct symbol *symbol)
{
    *(uint64_t *)address = symbol->address;
}

uint64_t module_variable(struct module_map *map, struct module *module, const char *name)
{
    struct image *image = module_image(map, module);
    uint64_t address = 0;

    if (image)
        symbol_table_each_named(image_symbols(image), name, take_address, &address);
    return address ? module->bias + address : 0;
}

uint64_t module_export(struct module_map *map, struct module *module, const char *name)
{
    const struct image *image = module_image(map, module);
    uint64_t address = image && image->binary ? binary_exported_address(image->binary, name) : 0;

    return address ? module->bias + address : 0;
}

struct image *module_peek_image(struct module_map *map, struct module *module)
{
    if (module->sought || module->is_program)
        return module_image(map, module);
    if (module->original)
        return module_peek_image(map, module->original);
    if (module->peeked_image || module->is_vdso)
        return module->peeked_image;
    CLEANUP(binary_search_deinit) struct binary_search search = {map, module};
    struct elf_file *binary = binary_search_quietly(&search);
    const char *build_id = binary ? binary->identity.build_id : module->info.build_id;
    if (binary || build_id)
        module->peeked_image =
            image_set_get(map->images, map->finder, module->info.path, build_id, binary);
    return module->peeked_image;
}
