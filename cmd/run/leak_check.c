#include "cmd/run/leak_check.h"

#include "cmd/run/breakpoints.h"
#include "lib/process/proc.h"

#include <errno.h>
#include <unistd.h>

static pid_t find_child(pid_t pid, pid_t own_id)
{
    pid_list children = {0};
    pid_t found = 0;

    proc_children(pid, &children);
    ARRAY_FOR_EACH (child, &children)
        if (proc_status(*child).own_tid == own_id)
            found = *child;
    free(children.items);
    return found;
}

static bool seize(pid_t tid)
{
    return ptrace(PTRACE_SEIZE, tid, NULL, (unsigned long)TRACE_OPTIONS) == 0;
}

/* The checker does nothing until the thread that made it goes on. */
bool leak_check_lend(struct tracees *tracees, pid_t tid, pid_t checker)
{
    struct proc_status status = proc_status(tid);
    struct stopped_threads process;

    if (status.own_tgid != status.tgid)
        checker = find_child(status.tgid, checker);
    if (checker <= 0 || !seize(checker))
        return false;
    struct tracee *held = tracee_for(tracees, checker);
    *held = (struct tracee){TRACEE_PROCESS, .watch.checked = status.tgid};
    if (status.threads == 1) {
        ptrace(PTRACE_DETACH, tid, NULL, NULL);
        return true;
    }
    /* Other threads run on, for a moment before the check and for one after it. */
    stopped_threads_from_tracee(&process, status.tgid, tid);
    held->watch.lent_sites = breakpoints_remove(tid, ALL_SITES);
    ARRAY_FOR_EACH (thread, &process.threads) {
        breakpoint_discard_hit(*thread);
        if (*thread != status.tgid && *thread != tid)
            tracee_for(tracees, *thread)->state = TRACEE_GONE;
    }
    stopped_threads_detach(&process);
    return true;
}

/* Returns how many threads it attached to. One that is new counts as such at its first stop. */
static size_t seize_threads(struct tracees *tracees, pid_t pid, bool *is_refused)
{
    bool stops_at_calls = tracee_for(tracees, pid)->call_stops == STOP_AT_EVERY_CALL;
    pid_list threads = {0};
    size_t count = 0;

    proc_threads(pid, &threads);
    ARRAY_FOR_EACH (tid, &threads) {
        if (seize(*tid)) {
            count++;
            if (stops_at_calls)
                ptrace(PTRACE_INTERRUPT, *tid, NULL, NULL);
        } else if (errno == EPERM) {
            *is_refused |= proc_status(*tid).tracer != getpid() && !thread_has_exited(*tid);
        }
    }
    free(threads.items);
    return count;
}

void leak_check_take_back(struct tracees *tracees, pid_t checker)
{
    struct thread_watch loan = tracee_for(tracees, checker)->watch;
    bool is_refused = false;
    size_t seized = seize_threads(tracees, loan.checked, &is_refused);
    char program[PATH_MAX];

    /* A thread that is not yet attached can start another. */
    for (size_t more = seized - 1; seized && more;)
        more = seize_threads(tracees, loan.checked, &is_refused);
    if (seized && !is_refused) {
        if (loan.lent_sites)
            breakpoints_set(checker, loan.lent_sites);
        return;
    }
    /* The checker shares the process's memory. */
    breakpoints_remove(checker, ALL_SITES);
    tracee_for(tracees, loan.checked)->state = TRACEE_GONE;
    if (is_refused)
        tracees->hooks->unwatched(tracees->hooks->context, program_of(checker, program),
                                  UNWATCHED_FOR_A_TRACER,
                                  "it could not be attached to again after its leak check, so its "
                                  "leaks would not have been seen");
}
