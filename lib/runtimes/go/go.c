/* Finds Go in a process. */
#include "lib/runtimes/go/go.h"

#include "lib/base/libc_names.h"
#include "lib/runtimes/go/internal_code.h"

static bool is_internal(struct runtime *runtime, const struct inquest_frame *frame,
                        const struct inquest_location *location, size_t depth)
{
    const struct go *go = (struct go *)runtime;
    struct module *module = module_map_find(runtime->unwinder->map, frame->lookup_address);

    if (frame->not_code || !module || !module->image || !image_go_tables(module->image)->version)
        return false;
    struct code_place place = {module->image, frame->lookup_address - module->bias};
    return (!go->tables->format && !location->function) ||
           go_location_is_internal(&place, location, depth);
}

static void release(void *object)
{
    struct go *go = object;

    table_deinit(&go->sites);
    free(go->bound.items);
    free(go->goroutines.items);
}

/* Go makes its system calls itself, so some thread is always in its code: its monitor, if no other.
 * The report needs the files of those modules anyway. */
static struct module *find_module(struct unwinder *unwinder)
{
    const struct notes *notes = &unwinder->map->snapshot->notes;
    struct module *previous = NULL;

    for (size_t i = 0; i < notes->thread_count; i++) {
        uint64_t pc = arch_thread_pc(unwinder->arch, &notes->threads[i]);
        struct module *module = unwinder->map->snapshot->is_running
                                    ? unwinder->map->program
                                    : module_map_find(unwinder->map, pc);
        if (!module || module == previous)
            continue;
        previous = module;
        struct image *image = module->is_vdso || path_is_libc(module->info.path)
                                  ? NULL
                                  : module_image(unwinder->map, module);
        if (image && image_go_tables(image)->version)
            return module;
    }
    return NULL;
}

struct runtime *go_find(struct unwinder *unwinder)
{
    struct module *module = find_module(unwinder);
    struct go *go = module ? ARENA_NEW(&unwinder->arena, struct go) : NULL;

    if (!go || !arena_defer(&unwinder->arena, release, go))
        return NULL;
    *go = (struct go){{.unwinder = unwinder,
                       .step = go_step,
                       .is_internal = is_internal,
                       .find_first_fault = go_find_first_fault,
                       .explain = go_explain,
                       .goroutine = go_goroutine,
                       .find_test = go_find_test,
                       .goroutine_test = go_goroutine_test},
                      module,
                      image_go_tables(module->image),
                      arch_word_size(unwinder->arch)};
    if (!go->tables->format && image_debug_file(module->image))
        warnings_add(
            &unwinder->map->snapshot->warnings, "goroutines-unread",
            "the tables of this Go 1.%u program cannot be read, so its goroutines and last "
            "words are not shown",
            go->tables->version);
    else if (!go->tables->format)
        runtime_warn_unread(&go->runtime, "the tables of this Go 1.%u program cannot be read",
                            go->tables->version);
    return &go->runtime;
}
