/* The program's variables. */
#include "lib/api/handles.h"
#include "lib/values/frame_variables.h"
#include "lib/values/globals.h"

/* False if the application has ruled out the module's variables. Else call leave_values() after. */
static bool enter_values(struct inquest_process *process, const struct inquest_module *module)
{
    const struct inquest_session *session = process->session;

    if (!session->allow_values ||
        session->allow_values(session->finder.options.context, module->path))
        return true;
    warnings_add(&process->snapshot.warnings, "values-unreadable",
                 "the debug information of %s is damaged, so its variables are left out",
                 module->path);
    return false;
}

static void leave_values(const struct inquest_session *session)
{
    if (session->allow_values)
        session->allow_values(session->finder.options.context, NULL);
}

const struct inquest_variable *inquest_frame_variables(struct inquest_process *process,
                                                       const struct inquest_named_frame *frame)
{
    ENTER_SESSION(process->session);

    if (!frame->module || frame->thread == INQUEST_NO_THREAD ||
        !enter_values(process, frame->module))
        return NULL;
    const struct inquest_variable *first = frame_describe_variables(&process->frames, frame);
    leave_values(process->session);
    return shortage_check() ? NULL : first;
}

const struct inquest_global *inquest_find_globals(struct inquest_process *process, const char *name)
{
    ENTER_SESSION(process->session);
    const struct inquest_global *first = NULL;

    ARRAY_FOR_EACH (module, &process->modules.modules)
        if (module_image_for_names(&process->modules, *module) && !(*module)->original &&
            (*module)->info.status == INQUEST_MODULE_DEBUG_INFO &&
            enter_values(process, &(*module)->info)) {
            globals_add_named(&process->frames, *module, name, &first);
            leave_values(process->session);
        }
    return shortage_check() ? NULL : first;
}

static const struct inquest_global *read_global_at(struct inquest_process *process,
                                                   uint64_t address)
{
    struct module *module = module_map_find(&process->modules, address);

    if (!module_image_for_names(&process->modules, module) || !enter_values(process, &module->info))
        return NULL;
    const struct inquest_global *global = global_at(&process->frames, module, address);
    leave_values(process->session);
    return global;
}

const struct inquest_global *inquest_global_at(struct inquest_process *process, uint64_t address)
{
    ENTER_SESSION(process->session);
    struct module_map *map = &process->modules;
    const struct module *module = module_map_find(map, address);
    const struct inquest_global *global = read_global_at(process, address);
    uint64_t original = !global && module && module->is_program ? global_original(map, address) : 0;

    if (original)
        global = read_global_at(process, original);
    return global && module_map_find(map, global->address) == module && !shortage_check() ? global
                                                                                          : NULL;
}
