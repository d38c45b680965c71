#include "cmd/run/detach_policy.h"

#include "cmd/run/breakpoints.h"
#include "cmd/run/call_watch.h"
#include "cmd/run/leak_check.h"
#include "cmd/run/reexecute.h"
#include "cmd/run/sanitizer_output.h"
#include "lib/process/proc.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void on_detached_ended(void *context, const struct detached_process *process, int status)
{
    const struct tracer_hooks *hooks = ((struct tracees *)context)->hooks;
    char why[NAME_MAX + 64];

    /* It may have gone on to run another program, as a debugger's child does. */
    snprintf(why, sizeof why, "it had been let go, at a time when it ran %s",
             basename(process->program));
    if (WIFSIGNALED(status) && signal_dumps_core(WTERMSIG(status)))
        hooks->crash_without_report(hooks->context, process->pid, NULL, WTERMSIG(status), why);
}

void detach_policy_collect(struct tracees *tracees)
{
    detached_collect(&tracees->detached, on_detached_ended, tracees);
}

/* A child of vfork has its parent's memory, where the breakpoints must stay. */
static void remove_breakpoints(pid_t tid)
{
    pid_t parent = proc_status(tid).parent;
    unsigned parents = breakpoints_present(parent);

    if (breakpoints_remove(tid, ALL_SITES) && breakpoints_present(parent) != parents)
        breakpoints_set(parent, parents);
}

/* `stopped` is a thread of it whose stop has been waited for, or 0. */
static void detach_threads(struct tracees *tracees, pid_t pid, pid_t stopped)
{
    struct stopped_threads process;

    stopped_threads_from_tracee(&process, pid, stopped);
    if (process.threads.count)
        remove_breakpoints(process.threads.items[0]);
    ARRAY_FOR_EACH (tid, &process.threads) {
        breakpoint_discard_hit(*tid);
        tracee_for(tracees, *tid)->state = TRACEE_GONE;
    }
    stopped_threads_detach(&process);
}

static void detach_process(struct tracees *tracees, pid_t pid, pid_t stopped,
                           enum unwatched_cause cause, const char *reason)
{
    char program[PATH_MAX];

    program_of(stopped ? stopped : pid, program);
    detach_policy_collect(tracees);
    if (cause != UNWATCHED_ON_REQUEST)
        detached_add(&tracees->detached, pid, program);
    detach_threads(tracees, pid, stopped);
    tracees->hooks->unwatched(tracees->hooks->context, program, cause, reason);
}

void detach_policy_on_outliving(struct tracees *tracees, pid_t pid)
{
    if (breakpoints_present(pid))
        detach_threads(tracees, pid, 0);
}

void detach_policy_on_exec(struct tracees *tracees, pid_t pid)
{
    struct tracee *tracee = tracee_for(tracees, pid);
    char program[PATH_MAX];
    struct program_traits traits = program_traits_of(pid, program_of(pid, program));

    *tracee = (struct tracee){tracee->state, traits};
    bool is_skipped = tracees->hooks->skips(tracees->hooks->context, program);
    const char *reason = is_skipped                       ? "it matches --skip"
                         : tracee->traits.is_unreadable   ? "its program cannot be read"
                         : tracee->traits.lost_privileges ? "it runs with privileges of its own"
                                                          : NULL;
    if (tracee->traits.lost_privileges && !arrange_to_execute_again(pid))
        reason = "it was started beneath a tracer, and so without its privileges";
    if (reason)
        return detach_process(tracees, pid, pid,
                              is_skipped ? UNWATCHED_ON_REQUEST : UNWATCHED_WHOLLY, reason);

    if (traits.has_minimal_sanitizer)
        tracees->hooks->unwatched(tracees->hooks->context, program, UNWATCHED_FOR_A_TRACER,
                                  "its sanitizer has the minimal runtime, whose findings are seen "
                                  "only if they end the program");
    call_watch_start(tracees, pid);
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

static void detach_target(struct tracees *tracees, pid_t caller, pid_t target)
{
    struct proc_status status = proc_status(translate_id(tracees, caller, target));

    /* No process can attach to itself. */
    if (status.tracer == getpid() && status.tgid != proc_status(caller).tgid)
        detach_process(tracees, status.tgid, 0, UNWATCHED_FOR_A_TRACER,
                       "another program attached to it");
}

void detach_policy_on_system_call(struct tracees *tracees, pid_t tid)
{
    struct tracee *tracee = tracee_for(tracees, tid);
    struct system_call call = system_call_of(tid);
    bool has_checker =
        tracee->watch.starts_leak_check && call.kind == CALL_ENDED && call.target > 0;
    const char *reason = NULL;

    tracee->watch.starts_leak_check = call.kind == CALL_LEAK_CHECK;
    if ((tracee->call_stops == STOP_AT_NEXT_CALL && call.kind != CALL_LEAK_CHECK) ||
        call.kind == CALL_UNKNOWN)
        tracee->call_stops = STOP_AT_NO_CALL;
    if (call.kind == CALL_WRITE &&
        (!tracee->call_stops || tracee->traits.is_sanitized || !tracee->traits.bypasses_libc))
        sanitizer_output_on_write(tracees, tid, &call);
    else if (call.kind == CALL_ATTACH)
        detach_target(tracees, tid, call.target);
    else if (call.kind == CALL_TRACE_ME)
        reason = "a process of it asked to be traced by its parent";
    else if (call.kind == CALL_UNTRACED_CLONE)
        reason = "it started a tracer of its own";
    else if (has_checker && !leak_check_lend(tracees, tid, call.target))
        reason = "it was let go for its leak check, so its leaks would not have been seen";
    else if (call.kind == CALL_UNKNOWN && !tracee->traits.bypasses_libc)
        reason = "this kernel does not tell which system calls it makes";
    if (reason)
        detach_process(tracees, proc_status(tid).tgid, tid, UNWATCHED_FOR_A_TRACER, reason);
}
