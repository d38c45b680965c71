#include "cmd/run/thread_events.h"

#include "cmd/run/call_watch.h"
#include "cmd/run/detach_policy.h"
#include "cmd/run/sanitizer_exit.h"
#include "cmd/run/sanitizer_output.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

enum { SYSTEM_CALL_STOP = SIGTRAP | 0x80 };

bool signal_dumps_core(int number)
{
    return number == SIGQUIT || number == SIGILL || number == SIGTRAP || number == SIGABRT ||
           number == SIGBUS || number == SIGFPE || number == SIGSEGV || number == SIGXCPU ||
           number == SIGXFSZ || number == SIGSYS;
}

static bool is_fault(pid_t tid)
{
    siginfo_t info;

    return ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 && info.si_code > 0 &&
           info.si_signo != SIGQUIT && info.si_signo != SIGXCPU;
}

/* Once detached, process 1 meets the same fault again and dies of it. A trap would not come again.
 */
static void end_namespace_init(struct tracees *tracees, pid_t tid, int number)
{
    if (number == SIGTRAP || number == SIGSYS)
        kill(tid, SIGKILL);
    else if (ptrace(PTRACE_DETACH, tid, NULL, NULL) == 0)
        tracee_for(tracees, tid)->state = TRACEE_GONE;
}

/* The kernel has already reset the handling of a fault that is blocked or ignored. */
static void on_delivery(struct tracees *tracees, struct thread_stop *stop, int number)
{
    pid_t tid = stop->tid;
    struct tracee *tracee = tracee_for(tracees, tid);

    if (tracee->state == TRACEE_REPORTED)
        return;
    if (!signal_dumps_core(number))
        return kills_on_signal(tracees, tid, number);
    struct proc_status status = proc_status(tid);
    /* Process 1 of a namespace dies only of faults, and while it is traced not even of those. */
    bool is_init = status.own_tgid == 1;
    if (!status.tgid || status.handled & signal_bit(number) || (is_init && !is_fault(tid)))
        return;
    if (!sanitizer_output_on_fatal_signal(tracees, tid, number))
        capture_process(tracees, (struct capture){CAPTURE_CRASH, status.tgid, tid});
    stop->ends_namespace = is_init;
}

static void on_fork(struct tracees *tracees, pid_t tid)
{
    unsigned long child;

    if (ptrace(PTRACE_GETEVENTMSG, tid, NULL, &child) == 0)
        tracees->hooks->forked(tracees->hooks->context, (pid_t)child);
}

static void on_exec(struct tracees *tracees, pid_t pid)
{
    unsigned long former_tid;

    tracees->has_started = true;
    /* A thread takes its leader's id in execve, and no death tells of the end of its own. */
    if (ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former_tid) == 0 && (pid_t)former_tid != pid)
        tracee_for(tracees, (pid_t)former_tid)->state = TRACEE_GONE;
    tracees->hooks->executed(tracees->hooks->context, pid);
    detach_policy_on_exec(tracees, pid);
}

static void on_thread_exit(struct tracees *tracees, pid_t tid)
{
    sanitizer_exit_on_thread_exit(tracees, tid);
    kills_on_thread_exit(tracees, tid);
}

static void on_stop(struct tracees *tracees, struct thread_stop *stop)
{
    pid_t tid = stop->tid;
    int status = stop->status;
    struct tracee *tracee = tracee_for(tracees, tid);
    int number = WSTOPSIG(status), event = status >> 16;
    bool is_delivery = !event && number != SYSTEM_CALL_STOP;

    if (tracee->state == TRACEE_GONE) {
        *tracee = (struct tracee){tgkill(tid, tid, 0) == 0 ? TRACEE_PROCESS : TRACEE_THREAD};
        if (tracee->state == TRACEE_PROCESS)
            observer_on_birth(&tracees->observer, tid);
        call_watch_inherit(tracees, tid);
    }
    if (is_delivery && number == SIGTRAP && call_watch_on_trap(tracees, tid))
        is_delivery = false;
    else if (is_delivery)
        on_delivery(tracees, stop, number);
    else if (!event)
        detach_policy_on_system_call(tracees, tid);
    else if (event == PTRACE_EVENT_FORK)
        on_fork(tracees, tid);
    else if (event == PTRACE_EVENT_EXEC)
        on_exec(tracees, tid);
    else if (event == PTRACE_EVENT_EXIT)
        on_thread_exit(tracees, tid);
    /* Any stop takes the place of an interruption. */
    observer_on_stop(&tracees->observer, tid);
    stop->is_handled = true;
    stop->signal = is_delivery ? number : 0;
}

/* A SIGKILL moves a thread on from any stop to the one at its exit. Resuming that unseen would lose
 * the last chance to read the thread. */
static bool was_killed_meanwhile(struct thread_stop stop)
{
    siginfo_t info;

    return stop.status >> 16 != PTRACE_EVENT_EXIT &&
           (ptrace(PTRACE_GETSIGINFO, stop.tid, NULL, &info) != 0
                ? errno == ESRCH
                : info.si_code == (SIGTRAP | PTRACE_EVENT_EXIT << 8));
}

static void resume(struct tracees *tracees, struct thread_stop stop)
{
    const struct tracee *tracee = tracee_for(tracees, stop.tid);

    if (was_killed_meanwhile(stop))
        return;
    if (stop.ends_namespace)
        end_namespace_init(tracees, stop.tid, stop.signal);
    if (stop.status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(stop.status) != SIGTRAP)
        ptrace(PTRACE_LISTEN, stop.tid, NULL, NULL); /* job control has stopped it */
    else if (tracee->state != TRACEE_GONE)
        ptrace(tracee->call_stops ? PTRACE_SYSCALL : PTRACE_CONT, stop.tid, NULL,
               (unsigned long)stop.signal);
}

static void on_death(struct tracees *tracees, pid_t tid, int status)
{
    struct tracee *tracee = tracee_for(tracees, tid);

    if (tracee->state == TRACEE_PROCESS && WIFSIGNALED(status) &&
        signal_dumps_core(WTERMSIG(status)))
        tracees->hooks->crash_without_report(tracees->hooks->context, tid, NULL, WTERMSIG(status),
                                             "the kernel ended it without a stop");
    if (tracee->state != TRACEE_THREAD)
        observer_on_death(&tracees->observer, tid, status);
    tracee->state = TRACEE_GONE;
}

void thread_events_handle(struct tracees *tracees, struct thread_stop stop)
{
    bool is_held = captures_keep(&tracees->captures, stop);

    if (!WIFSTOPPED(stop.status))
        return on_death(tracees, stop.tid, stop.status);
    if (!is_held && !stop.is_handled) {
        on_stop(tracees, &stop);
        is_held = captures_keep(&tracees->captures, stop);
    }
    if (!is_held)
        resume(tracees, stop);
}
