/* A crash handler must not hide what set it off, whether it raises the signal again, aborts,
 * crashes in turn or wakes another thread. The kernel left the fault in the signal frame. */
#include "lib/triage/first_fault.h"

#include "lib/triage/known_frames.h"
#include "lib/triage/memory_search.h"

enum { ABORT_DEPTH = 6 };
/* How far a signal frame can start below the stack pointer that it interrupted, given the widest
 * vector and matrix registers; and how far below its own copy of that stack pointer. */
enum { MAX_SIGNAL_FRAME_DISTANCE = 96 << 10, MAX_CONTEXT_DISTANCE = 1024, MAX_CANDIDATES = 256 };

static bool is_fault_signal(int number)
{
    return IS_AMONG((unsigned)number, LINUX_SIGILL, LINUX_SIGTRAP, LINUX_SIGBUS, LINUX_SIGFPE,
                    LINUX_SIGSEGV, LINUX_SIGSYS);
}

static bool is_fault(const struct signal_note *signal)
{
    return signal->code > 0 && is_fault_signal(signal->number);
}

/* The signal that ended the process, if it is a fault's and the process sent it to itself; or 0. */
static int raised_fault_signal(const struct triage *triage)
{
    const struct inquest_signal *last = &triage->info->signal;

    return last->has_sender && last->sender_pid == triage->info->pid &&
                   is_fault_signal(last->number)
               ? last->number
               : 0;
}

/* `blocked` holds the signals that were blocked in the handler, and gets those from before it.
 * `likeliest` is the signal to assume if nothing shows another, or 0. */
static struct signal_note read_signal(struct triage *triage, const struct signal_layout *layout,
                                      uint64_t sp, uint64_t *blocked, int likeliest)
{
    struct unwinder *unwinder = triage->unwinder;
    uint8_t bytes[MAX_SIGNAL_FRAME_SIZE];
    struct bytes frame =
        bytes_over(bytes, address_space_read(unwinder->space, sp, bytes, sizeof bytes),
                   unwinder->space->format);
    struct signal_note signal = arch_read_signal(unwinder->arch, layout, frame, sp);
    uint64_t blocked_in_handler = *blocked;

    /* A page fault alone does not say which of the two signals it led to. */
    if (signal.number == LINUX_SIGSEGV && signal.code == SOME_FAULT && likeliest == LINUX_SIGBUS)
        signal.number = LINUX_SIGBUS;
    if (!layout->blocked_signals)
        return signal;
    *blocked = bytes_at(frame, layout->blocked_signals, triage->word_size);
    if (signal.number)
        return signal;
    /* A handler runs with its own signal blocked. So if just one more is blocked in the handler
     * than before it, that is the one. */
    uint64_t newly_blocked = blocked_in_handler & ~*blocked;
    return (struct signal_note){
        __builtin_popcountll(newly_blocked) == 1 ? __builtin_ctzll(newly_blocked) + 1 : likeliest,
        SOME_SIGNAL};
}

/* The outermost fault counts. A handler of some other signal, a timer's say, is ordinary code. */
static struct first_fault fault_beneath_handlers(struct triage *triage, size_t thread)
{
    const struct thread_note *note = &triage->snapshot->notes.threads[thread];
    const struct thread_frames *frames = frame_model_thread(triage->model, thread);
    size_t reachable = frames ? stack_run_length(frames->stack, 0) : 0, last = 0;
    struct first_fault fault = {.thread = thread};
    uint64_t blocked = note->blocked_signals;
    struct inquest_cursor cursor;
    unsigned depth = 0;

    for (size_t i = 0; i + 1 < reachable; i++)
        last = frames->stack->frames[i].signal_trampoline ? i + 1 : last;
    if (last)
        cursor_init(&cursor, triage->unwinder, note);
    for (size_t i = 0; i < last; i++, cursor_step(&cursor)) {
        if (!cursor.frame->signal)
            continue;
        const struct inquest_frame *struck = &frames->stack->frames[i + 1];
        struct signal_note signal =
            read_signal(triage, cursor.frame->signal, frame_sp(triage->unwinder, cursor.frame),
                        &blocked, thread ? 0 : raised_fault_signal(triage));
        depth++;
        if (frames_find_known(triage, frames, struck, ABORT_DEPTH, LIBRARY_C, WORDS("abort")) >= 0)
            signal = (struct signal_note){LINUX_SIGABRT, LINUX_SI_TKILL,
                                          .sender_pid = triage->info->pid};
        else if (!is_fault(&signal))
            continue;
        fault = (struct first_fault){signal_describe(signal.number, &signal), thread, i + 1, depth};
    }
    return fault;
}

static bool is_in_system_call(struct triage *triage, size_t thread)
{
    struct frame frame;

    frame_from_thread(triage->unwinder, &triage->snapshot->notes.threads[thread], &frame);
    return code_is_in_system_call(&triage->unwinder->code, frame.pc);
}

struct signal_frame_search {
    struct frame frame; /* that the handler returned to */
    unsigned candidates_left;
    const struct signal_layout *layout;
    uint64_t address;
};

static void try_saved_sp(const struct triage *triage, uint64_t address, void *context)
{
    struct signal_frame_search *search = context;

    if (search->layout || !search->candidates_left)
        return;
    search->candidates_left--;
    search->layout = frame_returned_signal_layout(triage->unwinder, &search->frame, address,
                                                  MAX_CONTEXT_DISTANCE, &search->address);
}

/* A signal is blocked in its own handler. If the handler raises it and returns, the signal lands on
 * the instruction that faulted, and the old signal frame lies below the stack pointer. If the
 * handler had a stack of its own, only the kernel knew where that is, so memory is searched. */
static struct first_fault fault_after_handler(struct triage *triage, size_t thread)
{
    struct signal_note signal = {0};
    int raised = raised_fault_signal(triage);
    struct signal_frame_search search = {.candidates_left = MAX_CANDIDATES};
    uint64_t blocked = 0;

    if (!raised || is_in_system_call(triage, thread))
        return (struct first_fault){.thread = thread};
    frame_from_thread(triage->unwinder, &triage->snapshot->notes.threads[thread], &search.frame);
    uint64_t sp = frame_sp(triage->unwinder, &search.frame);
    search.layout = frame_returned_signal_layout(triage->unwinder, &search.frame, sp,
                                                 MAX_SIGNAL_FRAME_DISTANCE, &search.address);
    bool is_overflow = raised == LINUX_SIGSEGV && triage_stack_is_used_up(triage, sp);
    /* The search is slow, so it is made only for the thread that got the signal. */
    if (!search.layout && !is_overflow && !thread)
        search_writable_memory(triage, (uint64_t[]){sp, sp}, triage->word_size, try_saved_sp,
                               &search);
    if (search.layout)
        signal = read_signal(triage, search.layout, search.address, &blocked, raised);
    else if (is_overflow)
        signal = (struct signal_note){raised, SOME_SIGNAL};
    bool is_raised_again = is_fault(&signal) && signal.number == raised;
    return (struct first_fault){signal_describe(is_raised_again ? raised : 0, &signal), thread};
}

static struct first_fault fault_in_thread(struct triage *triage, size_t thread)
{
    struct first_fault fault = fault_beneath_handlers(triage, thread);

    return fault.signal.number ? fault : fault_after_handler(triage, thread);
}

struct first_fault first_fault_in_ending_thread(struct triage *triage)
{
    return fault_in_thread(triage, 0);
}

/* Garbage collectors and pagers protect memory of their own, and mend the faults in it. */
static bool may_be_intended(const struct triage *triage, const struct first_fault *fault)
{
    uint64_t address = arch_data_address(triage->snapshot->arch, fault->signal.address),
             sp = triage->model->threads[fault->thread].stack->frames[fault->frame].sp;

    return fault->signal.number == LINUX_SIGSEGV && fault->signal.has_address &&
           address_space_segment(&triage->snapshot->space, address) &&
           !module_map_find(triage->modules, address) && !triage_stack_is_used_up(triage, sp);
}

/* Some runtimes take faults in their stride, so a thread in a handler is not enough. Either the
 * process was ended with that very signal, or the handler is waiting for something. */
struct first_fault first_fault_in_other_thread(struct triage *triage)
{
    struct first_fault waiting = {0};

    for (size_t thread = 1; thread < triage->snapshot->notes.thread_count; thread++) {
        struct first_fault fault = fault_in_thread(triage, thread);
        if (!fault.signal.number)
            continue;
        if (fault.signal.number == raised_fault_signal(triage))
            return fault;
        if (!waiting.signal.number && is_in_system_call(triage, thread) &&
            !may_be_intended(triage, &fault))
            waiting = fault;
    }
    return waiting;
}
