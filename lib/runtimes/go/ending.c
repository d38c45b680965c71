/* Why a Go program ended. With GOTRACEBACK=crash it is always by SIGABRT, whether after a panic, a
 * fatal error of the runtime's, or a signal that it could not turn into a panic. */
#include "lib/base/text.h"
#include "lib/runtimes/go/go.h"

#include "lib/base/known_code.h"

static const char no_memory[] = "The Go runtime could not get more memory from the system.";

/* Last words that name a cause of their own. The first pattern that fits decides. */
static const struct {
    const char *pattern, *cause, *summary;
} endings[] = {
    {"fatal error: stack overflow", "stack-overflow", "A goroutine's stack outgrew its limit."},
    {"fatal error: all goroutines are asleep*", "deadlock",
     "Every goroutine waits, and nothing is left to wake any of them."},
    {"fatal error: *out of memory*", "out-of-memory", no_memory},
    {"fatal error: runtime: cannot allocate memory", "out-of-memory", no_memory},
    {"panic: runtime error: integer divide by zero*", "divide-by-zero",
     "It divided an integer by zero."},
    {"fatal error: *", "panic", "The Go runtime ended the program, with a fatal error."},
    {"*", "panic", "The Go program panicked."},
};

/* The innermost or the outermost frame, from `first` on, in one of these functions; or NULL. */
static const struct inquest_named_frame *find_frame(const struct thread_frames *thread,
                                                    const struct inquest_frame *first,
                                                    const char *const *names, bool outermost)
{
    const struct inquest_named_frame *found = NULL;

    for (size_t i = 0; i < thread->count && (outermost || !found); i++) {
        const struct inquest_named_frame *frame = &thread->named[i];
        if (frame->machine >= first && frame->location->function &&
            frame->machine + 1 < thread->stack->frames + thread->stack->count &&
            text_matches_any(frame->location->function, names))
            found = frame;
    }
    return found;
}

static bool is_dying(const struct thread_frames *thread, const struct inquest_frame *first)
{
    return find_frame(thread, first, WORDS("runtime.fatalpanic", "runtime.fatalthrow"), false);
}

static unsigned count_handlers(const struct inquest_stack *stack, size_t frame)
{
    unsigned count = 0;

    for (size_t i = 0; i < frame; i++)
        count += stack->frames[i].signal_trampoline;
    return count;
}

static struct inquest_signal read_signal(struct unwinder *unwinder,
                                         const struct inquest_frame *trampoline)
{
    uint8_t bytes[MAX_SIGNAL_FRAME_SIZE];
    struct frame frame = {0};

    frame.values[unwinder->arch->sp] = trampoline->sp;
    frame_set_pc(unwinder, &frame, trampoline->pc, false);
    if (!frame.signal && !(frame.signal = frame_signal_layout(unwinder, &frame)))
        return (struct inquest_signal){0};
    /* Go always asks for the siginfo, so that need not be checked against the trap. */
    struct signal_layout layout = *frame.signal;
    layout.read_trap = layout.has_info ? NULL : layout.read_trap;
    size_t size = address_space_read(unwinder->space, trampoline->sp, bytes, sizeof bytes);
    struct signal_note note = arch_read_signal(
        unwinder->arch, &layout, bytes_over(bytes, size, unwinder->space->format), trampoline->sp);
    return signal_describe(note.number, &note);
}

/* The outermost signal that the runtime is handling in the thread. Those by which it preempts and
 * profiles do not count. The number is 0 for the SIGQUIT by which it asks for a traceback. */
static struct first_fault handled_signal(struct triage *triage, size_t thread)
{
    const struct thread_frames *frames = frame_model_thread(triage->model, thread);
    struct first_fault fault = {.thread = thread};

    for (size_t i = 1; frames && i < frames->count; i++) {
        const struct inquest_frame *machine = frames->named[i].machine;
        size_t struck = (size_t)(machine - frames->stack->frames) + 1;
        if (!machine->signal_trampoline || struck == frames->stack->count ||
            !function_is_among(frames->named[i - 1].location->function,
                               WORDS("runtime.sigtramp", "sigtramp")))
            continue;
        struct inquest_signal signal = read_signal(triage->unwinder, machine);
        if (IS_AMONG((unsigned)signal.number, LINUX_SIGURG, LINUX_SIGPROF))
            continue;
        bool is_relayed = signal.number == LINUX_SIGQUIT && signal.has_sender &&
                          signal.sender_pid == triage->info->pid;
        fault = (struct first_fault){is_relayed ? (struct inquest_signal){0} : signal, thread,
                                     struck, count_handlers(frames->stack, struck)};
    }
    return fault;
}

/* The handler of a fault leaves it in the goroutine, makes that call runtime.sigpanic, and returns.
 * Up to Go 1.20 it does so for a fault in C too. */
static struct inquest_signal recorded_fault(struct go *go, const struct inquest_frame *struck)
{
    const struct go_bound *own = go_bound_at(go, struck->sp);

    ARRAY_FOR_EACH (bound, &go->bound) {
        uint64_t g = own ? own->g : bound->system_g;
        struct signal_note note = {(int)go_field(go, g, G_SIGNAL),
                                   (int)go_field(go, g, G_SIGNAL_CODE),
                                   go_field(go, g, G_SIGNAL_ADDRESS)};
        if (go_field(go, g, G_SIGNAL_PC) == struck->pc)
            return signal_describe(note.number, &note);
    }
    return (struct inquest_signal){0};
}

bool go_find_first_fault(struct runtime *runtime, struct triage *triage, struct first_fault *fault)
{
    size_t thread_count = triage->snapshot->notes.thread_count;
    const struct thread_frames *thread = triage->model->threads;

    *fault = handled_signal(triage, 0);
    if (!is_dying(thread, thread->stack->frames + fault->frame)) {
        /* The thread that ends the process may only be the last that was asked for a traceback. */
        bool is_relay = find_frame(thread, NULL, WORDS("runtime.sighandler"), false);
        for (size_t i = 1; is_relay && !fault->signal.number && i < thread_count; i++)
            *fault = handled_signal(triage, i);
        return fault->signal.number;
    }
    /* The runtime is ending the program, so the SIGABRT is its own, and not the fault. */
    const struct inquest_named_frame *injected =
        find_frame(thread, thread->stack->frames + fault->frame, WORDS("runtime.sigpanic"), true);
    fault->signal = injected ? recorded_fault((struct go *)runtime, injected->machine + 1)
                             : (struct inquest_signal){0};
    if (injected && fault->signal.number)
        fault->frame = (size_t)(injected->machine + 1 - thread->stack->frames);
    return true;
}

/* The part of the message that is the same in every run: a fatal error's text, a run-time error's
 * up to its numbers, or a panic's if it is a constant. */
static const char *detail_of(struct triage *triage, const char *message, const char *constant)
{
    static const char *const starts[] = {"fatal error: ", "panic: runtime error: "};

    if (text_matches_any(message, WORDS("panic: interface conversion: *")))
        return "interface conversion";
    for (size_t i = 0; i < LENGTH(starts); i++) {
        if (!text_starts_with(message, starts[i]))
            continue;
        const char *text = message + strlen(starts[i]);
        size_t length = strcspn(text, "[0123456789\n");
        while (length && text[length - 1] == ' ')
            length--;
        return arena_copy(triage->arena, text, length);
    }
    return constant;
}

static const char *read_message(struct go *go, struct triage *triage, const char **constant)
{
    const struct inquest_named_frame *frame = find_frame(
        triage->crashed, NULL, WORDS("runtime.throw", "runtime.fatal", "runtime.gopanic"), false);

    if (!frame)
        return NULL;
    if (strcmp(frame->location->function, "runtime.gopanic") == 0) {
        const struct go_bound *bound = go_bound_at(go, frame->machine->sp);
        return bound ? go_panic_text(go, triage, bound->g, constant) : NULL;
    }
    const char *text = go_fatal_text(go, triage, frame->machine);
    return text ? arena_format(triage->arena, "fatal error: %s", text) : NULL;
}

bool go_explain(struct runtime *runtime, struct triage *triage)
{
    const struct thread_frames *thread = triage->crashed;
    struct inquest_verdict *verdict = triage->verdict;

    if (!is_dying(thread, NULL))
        return false;
    const char *constant = NULL;
    verdict->message = read_message((struct go *)runtime, triage, &constant);
    /* A deferred function that panics in its turn is only the way of dying. */
    const char *const *panics = WORDS("runtime.gopanic");
    const struct inquest_named_frame *first_panic = find_frame(thread, NULL, panics, true);
    if (first_panic != find_frame(thread, NULL, panics, false))
        verdict->dying_frames = (size_t)(first_panic - thread->named);
    /* The rules for any program explain a fault. */
    if (verdict->first_signal.number)
        return explain_memory_fault(triage);

    size_t i = 0;
    while (!text_matches_any(verdict->message ?: "", WORDS(endings[i].pattern)))
        i++;
    if (verdict->message && strcmp(endings[i].cause, "panic") == 0)
        verdict->detail = detail_of(triage, verdict->message, constant);
    return triage_conclude(triage, endings[i].cause, "%s", endings[i].summary);
}
