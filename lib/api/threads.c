/* Threads: their registers and their stacks. */
#include "lib/api/handles.h"
#include "lib/frames/state.h"
#include "lib/unwind/runtime.h"

#include <stdio.h>

struct inquest_thread inquest_thread(struct inquest_process *process, size_t thread)
{
    const struct snapshot *snapshot = &process->snapshot;
    const struct arch *arch = snapshot->arch;
    const struct thread_note *note = &snapshot->notes.threads[thread];
    uint64_t values[REGISTER_COUNT] = {0}, pc;

    arch_read_registers(arch, &arch->thread_map, note->general, values, &pc);
    return (struct inquest_thread){note->tid, snapshot->crashed && thread == 0,
                                   arch_code_address(arch, pc), values[arch->sp]};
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

static void visit_runs(const struct register_run *run, const uint8_t *bytes, bool big_endian,
                       void (*visit)(void *context, const struct inquest_register *reg),
                       void *context)
{
    for (; run->name; run++)
        for (unsigned i = 0; i < run->count || i == 0; i++) {
            struct inquest_register reg = {.size = run->size};
            const uint8_t *value = bytes + run->offset + (size_t)i * run->size;
            if (run->count)
                snprintf(reg.name, sizeof reg.name, "%s%u", run->name, run->first + i);
            else
                memccpy(reg.name, run->name, '\0', sizeof reg.name - 1);
            for (size_t j = 0; j < run->size; j++)
                reg.bytes[j] = value[big_endian ? j : run->size - 1 - j];
            visit(context, &reg);
        }
}

void inquest_each_register(struct inquest_process *process, size_t thread,
                           void (*visit)(void *context, const struct inquest_register *reg),
                           void *context)
{
    const struct notes *notes = &process->snapshot.notes;
    const struct thread_note *note = &notes->threads[thread];
    bool big_endian = notes->layout->format.big_endian;
    bool wants_all = notes->keep_all_registers && !process->session->keeps_registers_for_values;

    visit_runs(notes->layout->general, note->general, big_endian, visit, context);
    for (const struct register_note *set = note->sets; set && wants_all; set = set->next)
        visit_runs(set->set->registers, set->bytes, big_endian, visit, context);
}

struct inquest_cursor *inquest_cursor_create(struct inquest_process *process, size_t thread)
{
    ENTER_SESSION(process->session);
    struct inquest_cursor *cursor = malloc(sizeof *cursor);

    if (cursor)
        cursor_init(cursor, &process->unwinder, &process->snapshot.notes.threads[thread]);
    if (!shortage_check())
        return cursor;
    free(cursor);
    return NULL;
}

enum inquest_step inquest_step(struct inquest_cursor *cursor)
{
    struct inquest_process *process =
        (void *)((char *)cursor->unwinder - offsetof(struct inquest_process, unwinder));
    ENTER_SESSION(process->session);
    struct frame *frame = cursor->frame;
    enum inquest_step result = shortage_check() ? INQUEST_STEP_LIMIT : cursor_step(cursor);

    if (!shortage_check())
        return result;
    cursor->frame = frame;
    return INQUEST_STEP_LIMIT;
}

struct inquest_frame inquest_cursor_frame(const struct inquest_cursor *cursor)
{
    return cursor_frame(cursor);
}

bool inquest_cursor_register(const struct inquest_cursor *cursor, unsigned number, uint64_t *value)
{
    return cursor_register(cursor, number, value);
}

void inquest_cursor_destroy(struct inquest_cursor *cursor)
{
    free(cursor);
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
    struct runtime *runtime = process->unwinder.runtimes;

    while (runtime && !runtime->goroutine)
        runtime = runtime->next;
    if (!runtime)
        return NULL;
    ENTER_SESSION(process->session);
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

const char *inquest_trust_name(enum inquest_trust trust)
{
    static const char *const names[] = {
        [INQUEST_TRUST_CONTEXT] = "context",
        [INQUEST_TRUST_CFI] = "cfi",
        [INQUEST_TRUST_EXIDX] = "exidx",
        [INQUEST_TRUST_SIGNAL_FRAME] = "signal-frame",
        [INQUEST_TRUST_LINK_REGISTER] = "link-register",
        [INQUEST_TRUST_CODE_ANALYSIS] = "code-analysis",
        [INQUEST_TRUST_FRAME_POINTER] = "frame-pointer",
        [INQUEST_TRUST_SCAN] = "scan",
    };
    return names[trust];
}

const char *inquest_step_name(enum inquest_step step)
{
    switch (step) {
    case INQUEST_STEP_FRAME:
        return "frame";
    case INQUEST_STEP_OUTERMOST:
        return "outermost";
    case INQUEST_STEP_NO_UNWIND_INFO:
        return "no-unwind-info";
    case INQUEST_STEP_BAD_VERSION:
        return "bad-version";
    case INQUEST_STEP_INVALID_PC:
        return "bad-pc";
    case INQUEST_STEP_BAD_FRAME:
        return "bad-frame";
    case INQUEST_STEP_MEMORY_MISSING:
        return "memory-missing";
    default:
        return "limit";
    }
}
