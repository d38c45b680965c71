/* A crash handler that raises the signal again, or aborts, or crashes in turn, must not hide what
 * set it off. The kernel left that in the signal frame. */
#include "lib/triage/triage.h"
#include "lib/unwind/cursor.h"

enum { MAX_SIGNAL_FRAME_SIZE = 2304, ABORT_DEPTH = 6 };

static bool is_fault(const struct signal_note *signal)
{
    return signal->code > 0 && IS_AMONG((unsigned)signal->number, LINUX_SIGILL, LINUX_SIGTRAP,
                                        LINUX_SIGBUS, LINUX_SIGFPE, LINUX_SIGSEGV, LINUX_SIGSYS);
}

static struct signal_note read_signal(struct triage *triage, const struct frame *trampoline)
{
    struct unwinder *unwinder = &triage->process->unwinder;
    uint8_t bytes[MAX_SIGNAL_FRAME_SIZE];
    size_t size =
        address_space_read(unwinder->space, frame_sp(unwinder, trampoline), bytes, sizeof bytes);
    const struct inquest_signal *last = &triage->process->info.signal;

    /* Where the frame cannot say, a handler that raises a fault's signal is taken to have got it.
     */
    if (!trampoline->signal->has_info && !trampoline->signal->read_trap && last->has_sender)
        return (struct signal_note){last->number, SOME_SIGNAL};
    return signal_layout_read(trampoline->signal, bytes_over(bytes, size, unwinder->space->format));
}

/* The outermost fault counts. A handler of some other signal, a timer's say, is ordinary code. */
void find_first_fault(struct triage *triage)
{
    const struct inquest_stack *stack = inquest_stack(triage->process, 0);
    size_t reachable = stack->folded ? stack->fold_at : stack->count, last = 0;
    struct inquest_cursor cursor;
    unsigned depth = 0;

    for (size_t i = 0; i + 1 < reachable; i++)
        last = stack->frames[i].signal_trampoline ? i + 1 : last;
    cursor_init(&cursor, &triage->process->unwinder, triage->snapshot->notes.threads);
    for (size_t i = 0; i < last; i++, inquest_step(&cursor)) {
        if (!cursor.frame->signal)
            continue;
        const struct inquest_frame *struck = &stack->frames[i + 1];
        size_t count = stack->count - (i + 1);
        struct signal_note signal = read_signal(triage, cursor.frame);
        depth++;
        if (frames_find(triage->process, struck, count, ABORT_DEPTH,
                        (const char *const[]){"=abort", NULL}) >= 0)
            signal = (struct signal_note){LINUX_SIGABRT, LINUX_SI_TKILL,
                                          .sender_pid = triage->process->info.pid};
        else if (!is_fault(&signal))
            continue;
        triage->verdict->first_signal = triage->signal = signal_describe(signal.number, &signal);
        triage->verdict->handler_depth = depth;
        triage->frames = struck;
        triage->frame_count = count;
    }
}
