#include "cmd/run/detach_policy.h"

#include "cmd/run/ptrace_calls.h"
#include "cmd/run/reexecute.h"
#include "lib/process/proc.h"

#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A system call has two stops. */
enum { FIRST_RATION = 2 * 5000, LATER_RATION = 2 * 200 };

static void on_released_ended(void *context, const struct detached_process *process, int status)
{
    const struct tracer_hooks *hooks = ((struct tracees *)context)->hooks;

    if (WIFSIGNALED(status) && signal_dumps_core(WTERMSIG(status)))
        hooks->missed(hooks->context, process->pid, process->program, WTERMSIG(status),
                      "it had been let go");
}

void detach_policy_collect(struct tracees *tracees)
{
    detached_collect(&tracees->detached, on_released_ended, tracees);
}

/* `stopped` is a thread of it whose stop has been waited for, or 0. */
static void let_go(struct tracees *tracees, pid_t pid, pid_t stopped, enum unwatched_cause cause,
                   const char *reason)
{
    char program[PATH_MAX];
    struct stopped_threads held;

    program_of(stopped ? stopped : pid, program);
    detach_policy_collect(tracees);
    if (cause != UNWATCHED_ON_REQUEST)
        detached_add(&tracees->detached, pid, program);
    stopped_threads_from_tracee(&held, pid, stopped);
    ARRAY_FOR_EACH (tid, &held.threads)
        tracee_for(tracees, *tid)->state = TRACEE_GONE;
    stopped_threads_detach(&held);
    tracees->hooks->unwatched(tracees->hooks->context, program, cause, reason);
}

static void take_traits(struct tracees *tracees, struct tracee *tracee, pid_t tid, const char *path)
{
    struct program_traits traits = program_traits_of(tid, path);

    *tracee = (struct tracee){tracee->state, traits,
                              traits.is_sanitized ? arena_string(&tracees->arena, path) : NULL,
                              traits.may_trace || traits.checks_leaks ? FIRST_RATION : 0};
    tracees->has_seen_traits |= traits.may_trace || traits.is_sanitized;
}

void detach_policy_on_new_thread(struct tracees *tracees, pid_t tid)
{
    char program[PATH_MAX];

    if (tracees->has_seen_traits)
        take_traits(tracees, tracee_for(tracees, tid), tid, program_of(tid, program));
}

void detach_policy_on_exec(struct tracees *tracees, pid_t pid)
{
    struct tracee *tracee = tracee_for(tracees, pid);
    char program[PATH_MAX];

    take_traits(tracees, tracee, pid, program_of(pid, program));
    bool is_skipped = tracees->hooks->skips(tracees->hooks->context, program);
    const char *reason = is_skipped                       ? "it matches --skip"
                         : tracee->traits.is_unreadable   ? "its program cannot be read"
                         : tracee->traits.lost_privileges ? "it runs with privileges of its own"
                                                          : NULL;
    if (tracee->traits.lost_privileges && !arrange_to_execute_again(pid))
        reason = "it was started beneath a tracer, and so without its privileges";
    if (reason)
        let_go(tracees, pid, pid, is_skipped ? UNWATCHED_ON_REQUEST : UNWATCHED_WHOLLY, reason);
}

static ino_t pid_namespace_of(pid_t tid)
{
    struct stat status;
    return stat(proc_path(tid, "ns/pid").text, &status) == 0 ? status.st_ino : 0;
}

/* Our id for the thread that `caller` knows as `target`, or 0. */
static pid_t translate_id(const struct tracees *tracees, pid_t caller, pid_t target)
{
    ino_t theirs = pid_namespace_of(caller);

    if (!theirs || theirs == pid_namespace_of(getpid()))
        return target;
    for (size_t i = 0; i < tracees->by_tid.capacity; i++) {
        const struct tracee *tracee = tracees->by_tid.slots[i].value;
        pid_t tid = (pid_t)tracees->by_tid.slots[i].key;
        if (tracee && tracee->state != TRACEE_GONE && proc_status(tid).own_tid == target &&
            pid_namespace_of(tid) == theirs)
            return tid;
    }
    return 0;
}

static void let_go_of_target(struct tracees *tracees, pid_t caller, pid_t target)
{
    struct proc_status status = proc_status(translate_id(tracees, caller, target));

    /* No process can attach to itself. */
    if (status.tracer == getpid() && status.tgid != proc_status(caller).tgid)
        let_go(tracees, status.tgid, 0, UNWATCHED_FOR_A_TRACER, "another program attached to it");
}

void detach_policy_on_system_call(struct tracees *tracees, pid_t tid)
{
    struct tracee *tracee = tracee_for(tracees, tid);
    struct noted_call call = note_call(tid, tracee->traits.is_sanitized);
    const char *reason = NULL;

    if (call.kind == CALL_ATTACH) {
        tracee->has_traced = true;
        let_go_of_target(tracees, tid, call.target);
    } else if (call.kind == CALL_SANITIZER_ERROR) {
        tracee_for(tracees, proc_status(tid).tgid)->has_sanitizer_error = true;
    } else if (call.kind == CALL_TRACE_ME) {
        reason = "a process of it asked to be traced by its parent";
    } else if (call.kind == CALL_UNTRACED_CLONE) {
        reason = tracee->traits.is_sanitized
                     ? "it was let go for its leak check, which cannot run beneath a tracer"
                     : "it started a tracer of its own";
    } else if (call.kind == CALL_UNKNOWN && tracee->traits.may_trace) {
        reason = "it may trace processes itself";
    }
    tracee->stops_left -= call.kind == CALL_UNKNOWN ? tracee->stops_left : tracee->stops_left > 0;
    if (!reason && !tracee->stops_left && tracee->traits.checks_leaks)
        reason =
            "LeakSanitizer cannot run beneath a tracer, so it was let go part of the way through";
    else if (!reason && !tracee->stops_left && tracee->has_traced)
        reason = "it traces processes itself";
    if (reason)
        let_go(tracees, proc_status(tid).tgid, tid, UNWATCHED_FOR_A_TRACER, reason);
}

void detach_policy_on_fork(struct tracee *tracee)
{
    if (tracee->traits.may_trace)
        tracee->stops_left = MAX(tracee->stops_left, LATER_RATION);
}

void detach_policy_on_crash_signal(struct tracee *tracee)
{
    if (tracee->traits.may_trace || tracee->traits.is_sanitized)
        tracee->stops_left = MAX(tracee->stops_left, LATER_RATION);
}
