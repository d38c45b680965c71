/* From the signal and the evidence to a cause: the first rule that recognises the crash decides. */
#include "lib/triage/triage.h"

#include <inttypes.h>

static bool explain_sender(struct triage *triage)
{
    const struct inquest_signal *signal = &triage->signal;
    const char *name = signal->name ? signal->name : "a signal";
    int32_t pid = inquest_info(triage->process)->pid;

    if (!signal->has_sender || signal->sender_pid == pid || !pid)
        return false;
    if (signal->sender_pid)
        triage_conclude(triage, "external-signal",
                        "It was sent %s by process %" PRId32 ", of user %" PRIu32 ".", name,
                        signal->sender_pid, signal->sender_uid);
    else
        triage_conclude(triage, "external-signal",
                        "It was sent %s from outside its container, by user %" PRIu32 ".", name,
                        signal->sender_uid);
    return true;
}

static void explain_arithmetic(struct triage *triage)
{
    const char *code = triage->signal.code_name ? triage->signal.code_name : "";

    if (strcmp(code, "FPE_INTDIV") == 0)
        triage_conclude(triage, "divide-by-zero",
                        "It divided an integer by zero, or the lowest integer by -1.");
    else if (strcmp(code, "FPE_FLTDIV") == 0)
        triage_conclude(triage, "divide-by-zero",
                        "It divided a floating-point number by zero, with that trap enabled.");
    else
        triage_conclude(triage, "arithmetic-error", "An arithmetic operation trapped.");
}

/* A handler that passes on a signal from outside raises it too, and only the stack tells which. */
static bool explain_abort(struct triage *triage)
{
    enum { NEAR = 6 };

    if (triage->signal.number != LINUX_SIGABRT)
        return false;
    if (TRIAGE_FIND(triage, NEAR, "=abort") >= 0)
        triage_conclude(triage, "abort", "It called abort().");
    else
        triage_conclude(triage, "abort", "It sent itself SIGABRT, as abort() does.");
    return true;
}

static bool explain_signal(struct triage *triage)
{
    static const struct {
        int signal;
        const char *cause, *summary;
    } plain[] = {
        {LINUX_SIGILL, "illegal-instruction",
         "It ran an illegal instruction: a deliberate trap, or one that this processor lacks."},
        {LINUX_SIGTRAP, "trap", "It hit a breakpoint or a deliberate trap."},
        {LINUX_SIGSYS, "bad-system-call", "It made a system call that its seccomp filter forbids."},
        {LINUX_SIGXCPU, "resource-limit", "It used up its limit of processor time."},
        {LINUX_SIGXFSZ, "resource-limit", "It wrote past its limit on the size of a file."},
    };
    const struct inquest_signal *signal = &triage->signal;
    const char *name = signal->name ? signal->name : "a signal";

    /* The kernel sends SIGXFSZ in the process's own name. */
    if (signal->has_sender && signal->number != LINUX_SIGXFSZ)
        triage_conclude(triage, "raised-signal", "It sent itself %s.", name);
    else if (signal->number == LINUX_SIGFPE)
        explain_arithmetic(triage);
    else
        triage_conclude(triage, "external-signal", "It was sent %s.", name);
    for (size_t i = 0; i < LENGTH(plain); i++)
        if (plain[i].signal == signal->number &&
            strcmp(triage->verdict->cause, "raised-signal") != 0)
            triage_conclude(triage, plain[i].cause, "%s", plain[i].summary);
    return true;
}

static triage_rule *const rules[] = {
    explain_sender,       explain_sanitizer, explain_libc_message,
    explain_rust_panic,   explain_exception, explain_by_function,
    explain_memory_fault, explain_abort,     explain_signal,
};

const struct inquest_verdict *inquest_verdict(struct inquest_process *process)
{
    ENTER_SESSION(process->session);

    if (process->verdict)
        return shortage_check() ? NULL : process->verdict;

    struct arena *arena = &process->unwinder.arena;
    const struct inquest_stack *stack = inquest_stack(process, 0);
    struct inquest_verdict *verdict = ARENA_NEW(arena, struct inquest_verdict);
    if (!stack || !verdict)
        return NULL;
    struct triage triage = {process,       &process->snapshot, arena, verdict, process->info.signal,
                            stack->frames, stack->count};

    find_deadlock(&triage);
    if (triage.signal.number) {
        find_first_fault(&triage);
        for (triage_rule *const *rule = rules; !(*rule)(&triage);)
            rule++;
    } else if (verdict->deadlock_count) {
        triage_conclude(&triage, "deadlock", "Its threads wait for each other's mutexes.");
    } else {
        triage_conclude(&triage, "none", "It was running, and had no fatal signal.");
    }
    return process->verdict = verdict->summary && !shortage_check() ? verdict : NULL;
}
