/* A crash handler that raises the signal again, or aborts, or crashes in turn, must not hide what
 * set it off. The kernel left that in the signal frame. */
#include "lib/triage/triage.h"

enum { MAX_SIGNAL_FRAME_SIZE = 3712, ABORT_DEPTH = 6 };

static bool is_fault(const struct signal_note *signal)
{
    return signal->code > 0 && IS_AMONG((unsigned)signal->number, LINUX_SIGILL, LINUX_SIGTRAP,
                                        LINUX_SIGBUS, LINUX_SIGFPE, LINUX_SIGSEGV, LINUX_SIGSYS);
}

/* A handler runs with its own signal blocked. So where the frame does not name its signal, and just
 * one more is blocked in the handler than before it, that is the one. Failing that, a handler that
 * raises a fault's signal is taken to have got it. */
static int infer_signal(const struct triage *triage, uint64_t newly_blocked)
{
    const struct inquest_signal *last = &triage->info->signal;

    if (__builtin_popcountll(newly_blocked) == 1)
        return __builtin_ctzll(newly_blocked) + 1;
    return last->has_sender ? last->number : 0;
}

/* `blocked` holds the signals that were blocked in the handler, and gets those from before it. */
static struct signal_note read_signal(struct triage *triage, const struct frame *trampoline,
                                      uint64_t *blocked)
{
    struct unwinder *unwinder = triage->unwinder;
    const struct signal_layout *layout = trampoline->signal;
    uint64_t sp = frame_sp(unwinder, trampoline), blocked_in_handler = *blocked;
    uint8_t bytes[MAX_SIGNAL_FRAME_SIZE];
    struct bytes frame =
        bytes_over(bytes, address_space_read(unwinder->space, sp, bytes, sizeof bytes),
                   unwinder->space->format);
    struct signal_note signal = arch_read_signal(unwinder->arch, layout, frame, sp);

    if (!layout->blocked_signals)
        return signal;
    *blocked = bytes_at(frame, layout->blocked_signals, triage->word_size);
    return signal.number ? signal
                         : (struct signal_note){
                               infer_signal(triage, blocked_in_handler & ~*blocked), SOME_SIGNAL};
}

/* The outermost fault counts. A handler of some other signal, a timer's say, is ordinary code. */
void find_first_fault(struct triage *triage)
{
    const struct inquest_stack *stack = triage->crashed->stack;
    size_t reachable = stack_run_length(stack, 0), last = 0;
    struct inquest_cursor cursor;
    uint64_t blocked = triage->snapshot->notes.threads->blocked_signals;
    unsigned depth = 0;

    for (size_t i = 0; i + 1 < reachable; i++)
        last = stack->frames[i].signal_trampoline ? i + 1 : last;
    cursor_init(&cursor, triage->unwinder, triage->snapshot->notes.threads);
    for (size_t i = 0; i < last; i++, cursor_step(&cursor)) {
        if (!cursor.frame->signal)
            continue;
        const struct inquest_frame *struck = &stack->frames[i + 1];
        struct signal_note signal = read_signal(triage, cursor.frame, &blocked);
        depth++;
        if (frames_find(triage->crashed, struck, ABORT_DEPTH, WORDS("=abort")) >= 0)
            signal = (struct signal_note){LINUX_SIGABRT, LINUX_SI_TKILL,
                                          .sender_pid = triage->info->pid};
        else if (!is_fault(&signal))
            continue;
        triage->verdict->first_signal = triage->signal = signal_describe(signal.number, &signal);
        triage->verdict->handler_depth = depth;
        triage->frames = struck;
        triage->frame_count = stack->count - (i + 1);
    }
}
