/* What is made from the whole analysis: the verdict, and a slim core. */
#include "lib/api/handles.h"
#include "lib/slim/writer.h"
#include "lib/triage/verdict.h"

const struct inquest_verdict *inquest_verdict(struct inquest_process *process)
{
    ENTER_SESSION(process->session);

    if (!process->verdict)
        process->verdict = verdict_create(&process->frames, &process->info);
    return shortage_check() ? NULL : process->verdict;
}

bool inquest_write_slim(struct inquest_process *process,
                        bool (*write)(void *context, const void *data, size_t size), void *context,
                        struct inquest_error *error)
{
    ENTER_SESSION(process->session);
    return slim_write(&process->frames, process->verdict ? process->verdict->message : NULL, write,
                      context, error);
}
