#include "cmd/run/detach_policy.h"

#include "cmd/run/ptrace_calls.h"
#include "cmd/run/reexecute.h"
#include "lib/base/cleanup.h"
#include "lib/process/proc.h"

#include <link.h>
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

/* `stopped` is a thread of it whose stop has been waited for, or 0. */
static void detach_threads(struct tracees *tracees, pid_t pid, pid_t stopped)
{
    struct stopped_threads process;

    stopped_threads_from_tracee(&process, pid, stopped);
    ARRAY_FOR_EACH (tid, &process.threads) {
        struct tracee *tracee = tracee_for(tracees, *tid);
        if (tracee->has_breakpoints)
            breakpoints_clear(*tid);
        tracee->state = TRACEE_GONE;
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
    if (tracee_for(tracees, pid)->has_breakpoints)
        detach_threads(tracees, pid, 0);
}

static bool may_need_ptrace(struct program_traits traits)
{
    return traits.may_trace || traits.checks_leaks;
}

static bool wants_breakpoints(struct program_traits traits)
{
    return !traits.bypasses_libc && (may_need_ptrace(traits) || traits.is_interpreter);
}

static void set_breakpoints(struct tracee *tracee, pid_t tid, bool are_enough)
{
    tracee->has_breakpoints = are_enough && breakpoints_set(tid, tracee->breakpoints);
    if (!tracee->has_breakpoints && may_need_ptrace(tracee->traits))
        tracee->call_stops = STOP_AT_EVERY_CALL;
}

static void break_at_functions(struct tracee *tracee, pid_t tid, const char *program)
{
    uint64_t *addresses = tracee->breakpoints;
    size_t wanted = tracee->traits.checks_leaks ? BREAKPOINT_COUNT : 1, found = 0;

    program_find_functions(tid, program, addresses);
    while (found < wanted && addresses[found])
        found++;
    memset(addresses + found, 0, (BREAKPOINT_COUNT - found) * sizeof *addresses);
    set_breakpoints(tracee, tid, found == wanted);
}

/* By the time that a program reaches its entry point, its libraries are loaded. */
static void break_at_entry_point(struct tracee *tracee, pid_t pid)
{
    AUTO_FILE FILE *vector = proc_open(pid, "auxv");
    uint64_t blocked = 0;

    for (ElfW(auxv_t) entry; vector && fread(&entry, sizeof entry, 1, vector) == 1;)
        if (entry.a_type == AT_ENTRY)
            tracee->entry_point = tracee->breakpoints[0] = entry.a_un.a_val;
    /* A hit would undo the blocking or ignoring of SIGTRAP that the program has inherited. */
    ptrace(PTRACE_GETSIGMASK, pid, sizeof blocked, &blocked);
    set_breakpoints(tracee, pid,
                    tracee->entry_point &&
                        !((blocked | proc_status(pid).handled) & 1 << (SIGTRAP - 1)));
}

bool detach_policy_on_trap(struct tracees *tracees, pid_t tid)
{
    struct tracee *tracee = tracee_for(tracees, tid);
    uint64_t address = breakpoint_hit(tid);
    char program[PATH_MAX];

    if (!address)
        return false;
    if (address == tracee->entry_point) {
        breakpoints_clear(tid);
        tracee->entry_point = 0;
        break_at_functions(tracee, tid, program_of(tid, program));
    } else if (address != tracee->breakpoints[FUNCTION_PTRACE]) {
        tracee->call_stops = STOP_AT_EVERY_CALL;
    } else if (!tracee->call_stops) {
        tracee->call_stops = STOP_AT_NEXT_CALL;
    }
    return true;
}

void detach_policy_on_new_thread(struct tracees *tracees, pid_t tid)
{
    struct tracee *tracee = tracee_for(tracees, tid);
    char program[PATH_MAX];

    if (!tracees->has_seen_traits)
        return;
    if (tracee->state == TRACEE_THREAD) {
        const struct tracee *leader = tracee_for(tracees, proc_status(tid).tgid);
        tracee->traits = leader->traits;
        memcpy(tracee->breakpoints, leader->breakpoints, sizeof leader->breakpoints);
        if (!leader->entry_point)
            return set_breakpoints(tracee, tid, leader->has_breakpoints);
    }
    tracee->traits = program_traits_of(tid, program_of(tid, program));
    /* A Go program's child runs another program at once, and may first ask to be traced. */
    if (tracee->traits.bypasses_libc)
        tracee->call_stops = STOP_AT_EVERY_CALL;
    else if (wants_breakpoints(tracee->traits))
        break_at_functions(tracee, tid, program);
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

    tracees->has_seen_traits |=
        wants_breakpoints(traits) || traits.bypasses_libc || traits.is_sanitized;
    if (tracees->has_seen_traits)
        ptrace(PTRACE_SETOPTIONS, pid, NULL,
               (unsigned long)TRACE_OPTIONS | (traits.is_sanitized ? PTRACE_O_TRACEEXIT : 0));
    if (wants_breakpoints(traits))
        break_at_entry_point(tracee, pid);
    else
        set_breakpoints(tracee, pid, false);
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
    const char *reason = NULL;

    if (tracee->call_stops == STOP_AT_NEXT_CALL || call.kind == CALL_UNKNOWN)
        tracee->call_stops = STOP_AT_NO_CALL;
    if (call.kind == CALL_ATTACH)
        detach_target(tracees, tid, call.target);
    else if (call.kind == CALL_TRACE_ME)
        reason = "a process of it asked to be traced by its parent";
    else if (call.kind == CALL_UNTRACED_CLONE)
        reason = tracee->traits.is_sanitized
                     ? "it was let go for its leak check, which cannot run beneath a tracer"
                     : "it started a tracer of its own";
    else if (call.kind == CALL_UNKNOWN &&
             (may_need_ptrace(tracee->traits) || tracee->has_breakpoints))
        reason = "it may trace processes itself";
    if (reason)
        detach_process(tracees, proc_status(tid).tgid, tid, UNWATCHED_FOR_A_TRACER, reason);
}
