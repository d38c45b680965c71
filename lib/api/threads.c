/* Threads and goroutines, and their named frames. */
#include "lib/api/handles.h"
#include "lib/frames/state.h"
#include "lib/unwind/runtime.h"

struct inquest_thread inquest_thread(struct inquest_process *process, size_t thread)
{
    const struct snapshot *snapshot = &process->snapshot;
    const struct arch *arch = snapshot->arch;
    const struct thread_note *note = &snapshot->notes.threads[thread];

    return (struct inquest_thread){note->tid, snapshot->crashed && thread == 0,
                                   arch_code_address(arch, arch_thread_pc(arch, note)),
                                   arch_thread_sp(arch, note)};
}

const char *inquest_thread_name(struct inquest_process *process, size_t thread)
{
    const char *name = process->snapshot.notes.threads[thread].name;

    return *name ? name : NULL;
}

bool inquest_thread_holds_gil(struct inquest_process *process, size_t thread)
{
    return inquest_named_frame(process, thread, 0) && process->frames.threads[thread].holds_gil;
}

const struct inquest_stack *inquest_stack(struct inquest_process *process, size_t thread)
{
    ENTER_SESSION(process->session);
    return frame_model_stack(&process->frames, thread);
}

void inquest_symbolize_stacks(struct inquest_process *process)
{
    ENTER_SESSION(process->session);
    frame_model_prefetch(&process->frames);
}

const struct inquest_named_frame *inquest_named_frame(struct inquest_process *process,
                                                      size_t thread, size_t index)
{
    const struct thread_frames *frames = &process->frames.threads[thread];

    /* Watching for a shortage costs more than all the rest, and only naming can cause one. */
    if (!frames->named) {
        ENTER_SESSION(process->session);
        frame_model_thread(&process->frames, thread);
    }
    return frames->named && index < frames->count && !process->session->out_of_memory
               ? &frames->named[index]
               : NULL;
}

const struct inquest_goroutine *inquest_goroutine(struct inquest_process *process, size_t index)
{
    ENTER_SESSION(process->session);

    unwinder_find_runtimes(&process->unwinder);
    struct runtime *runtime = process->unwinder.runtimes;
    while (runtime && !runtime->goroutine)
        runtime = runtime->next;
    if (!runtime)
        return NULL;
    const struct inquest_goroutine *goroutine =
        runtime->goroutine(runtime, &process->frames, index);
    return shortage_check() ? NULL : goroutine;
}

bool inquest_frame_register(struct inquest_process *process,
                            const struct inquest_named_frame *frame, unsigned number,
                            struct inquest_value *value)
{
    ENTER_SESSION(process->session);
    return frame->thread != INQUEST_NO_THREAD &&
           frame_state_register(&process->frames, frame, number, value) && !shortage_check();
}

bool inquest_frame_cfa(struct inquest_process *process, const struct inquest_named_frame *frame,
                       uint64_t *cfa)
{
    ENTER_SESSION(process->session);
    return frame->thread != INQUEST_NO_THREAD && frame_state_cfa(&process->frames, frame, cfa) &&
           !shortage_check();
}
