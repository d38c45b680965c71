/* From the signal and the evidence to a cause: the first rule that recognises the crash decides. */
#include "lib/triage/verdict.h"

#include "lib/fault/fault.h"
#include "lib/triage/first_fault.h"
#include "lib/triage/known_frames.h"
#include "lib/triage/own_fatal/chain.h"
#include "lib/unwind/runtime.h"

#include <inttypes.h>

static const char *name_of(const struct inquest_signal *signal)
{
    return signal->name ? signal->name : "a signal";
}

static bool explain_sender(struct triage *triage)
{
    const struct inquest_signal *signal = &triage->signal;
    int32_t pid = triage->info->pid;

    if (!signal->has_sender || signal->sender_pid == pid || !pid)
        return false;
    if (signal->sender_pid)
        triage_conclude(triage, "external-signal",
                        "It was sent %s by process %" PRId32 ", of user %" PRIu32 ".",
                        name_of(signal), signal->sender_pid, signal->sender_uid);
    else
        triage_conclude(triage, "external-signal",
                        "It was sent %s from outside its container, by user %" PRIu32 ".",
                        name_of(signal), signal->sender_uid);
    return true;
}

/* Python's faulthandler and its like raise again whatever signal they get, and keep no sender. */
static bool explain_raise_in_handler(struct triage *triage, const char *cause)
{
    enum { NEAR = 6 };

    for (size_t i = 0; i < NEAR && i < triage->frame_count; i++)
        if (triage->frames[i].signal_trampoline)
            return triage_conclude(triage, cause,
                                   "A signal handler raised %s. The signal that it was handling "
                                   "may have come from outside.",
                                   name_of(&triage->signal));
    return false;
}

/* A handler that re-raises SIGABRT looks like abort() in the signal; only the stack tells. */
static bool explain_abort(struct triage *triage)
{
    enum { NEAR = 6 };

    if (triage->signal.number != LINUX_SIGABRT)
        return false;
    if (TRIAGE_FIND_FUNCTION(triage, NEAR, LIBRARY_C, "abort") >= 0)
        triage_conclude(triage, "abort", "It called abort().");
    else if (!explain_raise_in_handler(triage, "abort"))
        triage_conclude(triage, "abort", "It sent itself SIGABRT, as abort() does.");
    return true;
}

static bool explain_signal(struct triage *triage)
{
    /* The first that fits decides. One with no code fits any. */
    static const struct {
        int signal;
        const char *code, *cause, *summary;
    } known[] = {
        {LINUX_SIGFPE, "FPE_INTDIV", "divide-by-zero",
         "It divided an integer by zero, or the lowest integer by -1."},
        {LINUX_SIGFPE, "FPE_FLTDIV", "divide-by-zero",
         "It divided a floating-point number by zero, with that trap enabled."},
        {LINUX_SIGFPE, NULL, "arithmetic-error", "An arithmetic operation trapped."},
        {LINUX_SIGILL, NULL, "illegal-instruction",
         "It ran an illegal instruction: a deliberate trap, or one that this processor lacks."},
        {LINUX_SIGTRAP, NULL, "trap", "It hit a breakpoint or a deliberate trap."},
        {LINUX_SIGSYS, NULL, "bad-system-call",
         "It made a system call that its seccomp filter forbids."},
        {LINUX_SIGXCPU, NULL, "resource-limit", "It used up its limit of processor time."},
        {LINUX_SIGXFSZ, NULL, "resource-limit", "It wrote past its limit on the size of a file."},
    };
    const struct inquest_signal *signal = &triage->signal;

    /* The kernel sends SIGXFSZ in the process's own name. */
    if (signal->has_sender && signal->number != LINUX_SIGXFSZ)
        return explain_raise_in_handler(triage, "raised-signal") ||
               triage_conclude(triage, "raised-signal", "It sent itself %s.", name_of(signal));
    for (size_t i = 0; i < LENGTH(known); i++)
        if (known[i].signal == signal->number &&
            (!known[i].code || triage_code_is(triage, known[i].code)))
            return triage_conclude(triage, known[i].cause, "%s", known[i].summary);
    return triage_conclude(triage, "external-signal", "It was sent %s.", name_of(signal));
}

static bool explain_by_runtime(struct triage *triage)
{
    for (struct runtime *runtime = triage->unwinder->runtimes; runtime; runtime = runtime->next)
        if (runtime->explain && runtime->explain(runtime, triage))
            return true;
    return false;
}

static triage_rule *const rules[] = {
    explain_sender,       explain_by_runtime,   explain_undefined_behavior, explain_sanitizer,
    explain_libc_message, explain_failed_check, explain_rust_panic,         explain_library_ending,
    explain_exception,    explain_by_function,  explain_memory_fault,       explain_abort,
    explain_signal,
};

static void apply_rules(struct triage *triage)
{
    struct inquest_verdict *verdict = triage->verdict;
    struct inquest_signal given = triage->signal;
    struct fault_scene scene = {triage->model, verdict->thread, &given, triage->frames};
    const struct inquest_fault *access = verdict->fault = fault_explain(&scene, false);
    triage_rule *const *rule = rules;

    /* The instruction shows the address where the kernel gives none, or only its page. */
    if (access && access->has_address && strcmp(access->access, "call") != 0) {
        triage->signal.has_address = true;
        triage->signal.address = access->address;
    }
    while (!(*rule)(triage))
        rule++;
    find_dying_frames(triage);
    if (*rule == explain_abort || *rule == explain_signal)
        add_own_last_words(triage);
    /* No value is to blame when the stack runs out. */
    if (!access || strcmp(verdict->cause, "stack-overflow") == 0)
        return;
    verdict->fault = fault_explain(&scene, true);
    if (verdict->fault && verdict->summary &&
        (*rule == explain_memory_fault || *rule == explain_signal))
        verdict->summary = fault_summary(verdict->fault, verdict->summary, triage->arena);
    if (verdict->summary && *rule == explain_memory_fault)
        add_allocator_hint(triage);
}

static void explain(struct triage *triage, const struct first_fault *fault)
{
    const struct thread_frames *crashed = &triage->model->threads[fault->thread];

    *triage->verdict = (struct inquest_verdict){.first_signal = fault->signal,
                                                .handler_depth = fault->handler_depth,
                                                .thread = fault->thread};
    triage->crashed = crashed;
    triage->signal = fault->signal.number ? fault->signal : triage->info->signal;
    triage->frames = crashed->stack->frames + fault->frame;
    triage->frame_count = crashed->stack->count - fault->frame;
    /* Process 1 ignores its own SIGABRT, so there abort() ends with an instruction that faults. */
    if (TRIAGE_FIND_FUNCTION(triage, 1, LIBRARY_C, "abort") == 0 && !triage->signal.has_sender &&
        !triage_stack_is_used_up(triage, triage->frames->sp))
        triage->signal = signal_describe(LINUX_SIGABRT, &(struct signal_note){0});
    apply_rules(triage);
}

/* Does the cause say how the process was ended, and nothing of why? */
static bool gives_no_reason(const char *cause)
{
    return strcmp(cause, "abort") == 0 || strcmp(cause, "raised-signal") == 0 ||
           strcmp(cause, "external-signal") == 0;
}

static void explain_fatal_signal(struct triage *triage)
{
    struct first_fault fault;

    for (struct runtime *runtime = triage->unwinder->runtimes; runtime; runtime = runtime->next)
        if (runtime->find_first_fault && runtime->find_first_fault(runtime, triage, &fault)) {
            explain(triage, &fault);
            return;
        }
    if (!triage->info->signal.number && !*triage->snapshot->finding)
        return;
    fault = first_fault_in_ending_thread(triage);
    explain(triage, &fault);
    if (fault.signal.number || !gives_no_reason(triage->verdict->cause))
        return;
    fault = first_fault_in_other_thread(triage);
    if (fault.signal.number)
        explain(triage, &fault);
}

const struct inquest_verdict *verdict_create(struct frame_model *model,
                                             const struct inquest_info *info)
{
    struct unwinder *unwinder = model->unwinder;
    struct inquest_verdict *verdict = ARENA_NEW(&unwinder->arena, struct inquest_verdict);

    if (!frame_model_thread(model, 0) || !verdict)
        return NULL;
    struct triage triage = {.model = model,
                            .unwinder = unwinder,
                            .modules = unwinder->map,
                            .info = info,
                            .snapshot = unwinder->map->snapshot,
                            .arena = &unwinder->arena,
                            .word_size = arch_word_size(unwinder->arch),
                            .verdict = verdict};
    if (info->signal.number || triage.snapshot->finding)
        explain_fatal_signal(&triage);
    find_deadlock(&triage);
    if (!verdict->cause && verdict->deadlock_count)
        triage_conclude(&triage, "deadlock", "Its threads wait for each other's mutexes.");
    else if (!verdict->cause)
        triage_conclude(&triage, "none", "It was running, and had no fatal signal.");
    return verdict->summary ? verdict : NULL;
}
