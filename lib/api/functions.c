/* A function's prototype, and where it leaves its result. */
#include "lib/api/handles.h"
#include "lib/dwarf/function_result.h"
#include "lib/elf/symbol_table.h"

struct function_search {
    struct image *image;
    const struct naming *naming;
    struct inquest_function found;
};

static void describe_function(void *context)
{
    struct function_search *search = context;
    struct folded_function function = naming_function(search->naming, search->image);

    if (!function.die.addr || !function_has_types(function.unit->info, function.die))
        return;
    struct debug_info *info = function.unit->info;
    struct inquest_result result = function_result(info, function.die);
    uint64_t entry =
        symbol_table_function(image_symbols(search->image), search->naming->address, 0).entry;
    if (type_kind(type_of(info, function.die)) != TYPE_VOID &&
        !function_keeps_convention(info, function.die, entry))
        result = (struct inquest_result){INQUEST_RESULT_UNKNOWN};
    search->found = (struct inquest_function){function_prototype(info, function.die), result};
}

bool inquest_function_at(struct inquest_process *process, uint64_t address,
                         struct inquest_function *function)
{
    ENTER_SESSION(process->session);
    struct module *module = module_map_find(&process->modules, address);
    struct function_search search = {module_image_for_names(&process->modules, module)};

    if (search.image)
        search.naming = image_symbolize(search.image, address - module->bias);
    /* Functions that share their code need not share their types. */
    if (!search.naming || search.naming->next_folded || !dwarf_try(describe_function, &search))
        return false;
    *function = search.found;
    return function->prototype && !shortage_check();
}
