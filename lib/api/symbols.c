/* Modules, and names for run-time addresses. */
#include "lib/api/handles.h"
#include "lib/elf/demangle.h"
#include "lib/elf/symbol_table.h"

const struct inquest_module *inquest_module(struct inquest_process *process, size_t index)
{
    return index < process->modules.modules.count ? &process->modules.modules.items[index]->info
                                                  : NULL;
}

const struct inquest_module *inquest_module_at(struct inquest_process *process, uint64_t address)
{
    const struct module *module = module_map_find(&process->modules, address);
    return module ? &module->info : NULL;
}

const char *inquest_module_status_name(enum inquest_module_status status)
{
    static const char *const names[] = {
        [INQUEST_MODULE_NOT_NEEDED] = "not-needed", [INQUEST_MODULE_MISSING] = "missing",
        [INQUEST_MODULE_MISMATCH] = "mismatch",     [INQUEST_MODULE_STRIPPED] = "stripped",
        [INQUEST_MODULE_SYMBOLS] = "symbols",       [INQUEST_MODULE_DEBUG_INFO] = "debug-info",
    };
    return names[status];
}

struct inquest_names inquest_name_frame(struct inquest_process *process,
                                        const struct inquest_frame *frames, size_t count)
{
    ENTER_SESSION(process->session);
    return frames_name_first(&process->modules, frames, count);
}

const struct inquest_location *inquest_symbolize(struct inquest_process *process, uint64_t address,
                                                 size_t *count)
{
    struct inquest_names names =
        inquest_name_frame(process, &(struct inquest_frame){.lookup_address = address}, 1);

    *count = names.count;
    return names.locations;
}

static struct inquest_symbol at_run_time(const struct module *module, const struct symbol *symbol)
{
    return (struct inquest_symbol){readable_name(symbol->name, &module->image->arena),
                                   module->bias + symbol->address, symbol->size};
}

bool inquest_symbol_at(struct inquest_process *process, uint64_t address,
                       struct inquest_symbol *symbol)
{
    ENTER_SESSION(process->session);
    struct module *module = module_map_find(&process->modules, address);
    struct image *image = module_image_for_names(&process->modules, module);
    struct symbol found;

    if (!image || !symbol_table_find(image_symbols(image), address - module->bias, &found))
        return false;
    *symbol = at_run_time(module, &found);
    return true;
}

struct name_search {
    const struct module *module;
    void (*visit)(void *context, const struct inquest_symbol *symbol);
    void *context;
    struct table seen; /* each version of a symbol is an entry of its own */
};

static void visit_match(void *context, const struct symbol *symbol)
{
    struct name_search *search = context;
    struct inquest_symbol found = at_run_time(search->module, symbol);

    if (!table_get(&search->seen, found.address) && table_put(&search->seen, found.address, search))
        search->visit(search->context, &found);
}

size_t inquest_each_symbol(struct inquest_process *process, const char *name,
                           void (*visit)(void *context, const struct inquest_symbol *symbol),
                           void *context)
{
    ENTER_SESSION(process->session);
    struct name_search search = {.visit = visit, .context = context};

    ARRAY_FOR_EACH (module, &process->modules.modules) {
        struct image *image = module_image_for_names(&process->modules, *module);
        search.module = *module;
        if (image && *name && !(*module)->original)
            symbol_table_each_named(image_symbols(image), name, visit_match, &search);
    }
    size_t count = search.seen.count;
    table_deinit(&search.seen);
    return count;
}

const struct inquest_module *inquest_warning_module(struct inquest_process *process, size_t index)
{
    const struct warnings *warnings = &process->snapshot.warnings;
    return index < warnings->modules.count ? warnings->modules.items[index] : NULL;
}
