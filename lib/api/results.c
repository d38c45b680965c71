/* What is made from the whole analysis: the verdict, and a slim core. */
#include "lib/api/handles.h"
#include "lib/slim/writer.h"
#include "lib/testing/test.h"
#include "lib/triage/verdict.h"
#include "lib/unwind/runtime.h"

void inquest_set_finding(struct inquest_process *process, const char *printed)
{
    ENTER_SESSION(process->session);

    process->snapshot.finding = arena_string(&process->unwinder.arena, printed);
    process->snapshot.crashed = true;
}

const struct inquest_verdict *inquest_verdict(struct inquest_process *process)
{
    ENTER_SESSION(process->session);

    if (!process->verdict)
        process->verdict = verdict_create(&process->frames, &process->info);
    return shortage_check() ? NULL : process->verdict;
}

const struct inquest_test *inquest_test(struct inquest_process *process, size_t thread)
{
    ENTER_SESSION(process->session);
    struct inquest_test *test = ARENA_NEW(&process->unwinder.arena, struct inquest_test);

    if (!test || thread >= process->info.thread_count)
        return NULL;
    test_find(&process->frames, thread, test);
    return process->test = shortage_check() ? NULL : test;
}

const char *inquest_goroutine_test(struct inquest_process *process, uint64_t id)
{
    ENTER_SESSION(process->session);

    unwinder_find_runtimes(&process->unwinder);
    for (struct runtime *runtime = process->unwinder.runtimes; runtime; runtime = runtime->next)
        if (runtime->goroutine_test)
            return runtime->goroutine_test(runtime, id);
    return NULL;
}

bool inquest_write_slim(struct inquest_process *process,
                        bool (*write)(void *context, const void *data, size_t size), void *context,
                        struct inquest_error *error)
{
    ENTER_SESSION(process->session);
    return slim_write(&process->frames, process->verdict ? process->verdict->message : NULL,
                      process->test, write, context, error);
}
