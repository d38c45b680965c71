/* The program's variables. */
#include "lib/api/handles.h"
#include "lib/values/frame_variables.h"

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

    if (!frame->module || !enter_values(process, frame->module))
        return NULL;
    const struct inquest_variable *first = frame_describe_variables(&process->frames, frame);
    leave_values(process->session);
    return shortage_check() ? NULL : first;
}
