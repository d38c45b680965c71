#include "cmd/run/call_watch.h"

#include "cmd/run/breakpoints.h"
#include "lib/process/proc.h"

#include <signal.h>
#include <string.h>

static bool must_be_seen(struct program_traits traits)
{
    return traits.may_trace || traits.is_sanitized;
}

static unsigned sites_wanted(struct program_traits traits)
{
    return SITES_OF_SANITIZER | (must_be_seen(traits) || traits.is_interpreter ? SITE_PTRACE : 0);
}

static void stop_at_every_call(struct tracees *tracees, pid_t tid)
{
    tracee_for(tracees, tid)->call_stops = STOP_AT_EVERY_CALL;
    tracees->has_seen_traits = true;
}

/* A breakpoint's hit would undo the blocking or ignoring of SIGTRAP that the program inherited. */
static bool blocks_or_ignores_traps(pid_t pid)
{
    uint64_t blocked = 0;

    ptrace(PTRACE_GETSIGMASK, pid, sizeof blocked, &blocked);
    return (blocked | proc_status(pid).handled) & signal_bit(SIGTRAP);
}

static bool is_enough(struct program_traits traits, struct breakpoint_sites found)
{
    return !found.lacks_any &&
           (found.has_sanitizer || !traits.may_trace || found.kinds & SITE_PTRACE);
}

/* Any program may turn out to have a library that brings a sanitizer with it, though the system's
 * own do not. */
void call_watch_start(struct tracees *tracees, pid_t pid)
{
    struct tracee *tracee = tracee_for(tracees, pid);
    struct program_traits traits = tracee->traits;

    tracees->has_seen_traits |= traits.bypasses_libc || traits.is_interpreter;
    if (!must_be_seen(traits) && !traits.is_interpreter &&
        (traits.runs_only_system_code || traits.bypasses_libc || !traits.has_loader))
        return;
    bool is_watched = !(traits.bypasses_libc && traits.may_trace) && !blocks_or_ignores_traps(pid);
    if (is_watched && traits.has_loader)
        is_watched = tracee->watch.is_starting = breakpoints_set(pid, SITE_LOADER).kinds;
    else if (is_watched)
        is_watched = is_enough(traits, breakpoints_set(pid, sites_wanted(traits)));
    if (!is_watched && must_be_seen(traits))
        stop_at_every_call(tracees, pid);
}

/* The loader calls its hook before any library's constructor. */
static void on_libraries_changed(struct tracees *tracees, pid_t tid)
{
    struct tracee *tracee = tracee_for(tracees, tid);
    struct program_traits traits = tracee->traits;
    bool is_starting = tracee->watch.is_starting;
    struct breakpoint_sites found =
        breakpoints_set(tid, is_starting ? sites_wanted(traits) : SITES_OF_SANITIZER);

    if (is_starting && !found.has_libc)
        return;
    tracee->watch.is_starting = false;
    if (is_starting ? !is_enough(traits, found) : found.lacks_any)
        stop_at_every_call(tracees, tid);
    if (is_starting && !traits.loads_libraries)
        breakpoints_remove(tid, SITE_LOADER);
}

bool call_watch_on_trap(struct tracees *tracees, pid_t tid)
{
    struct tracee *tracee = tracee_for(tracees, tid);
    enum site_kind kind = breakpoint_pass(tid);

    if (kind == SITE_LOADER)
        on_libraries_changed(tracees, tid);
    else if (kind && !tracee->call_stops)
        tracee->call_stops = STOP_AT_NEXT_CALL;
    return kind;
}

void call_watch_inherit(struct tracees *tracees, pid_t tid)
{
    struct tracee *tracee = tracee_for(tracees, tid);
    char program[PATH_MAX];

    if (!tracees->has_seen_traits)
        return;
    if (tracee->state == TRACEE_THREAD) {
        const struct tracee *leader = tracee_for(tracees, proc_status(tid).tgid);
        tracee->traits = leader->traits;
        if (leader->call_stops == STOP_AT_EVERY_CALL)
            tracee->call_stops = STOP_AT_EVERY_CALL;
        return;
    }
    tracee->traits = program_traits_of(tid, program_of(tid, program));
    /* A Go program's child runs another program at once, and may first ask to be traced. The go
     * command's never do, and a build has hundreds. */
    if ((tracee->traits.bypasses_libc && strcmp(basename(program), "go") != 0) ||
        (must_be_seen(tracee->traits) &&
         !(breakpoints_present(tid) & (tracee->traits.is_sanitized ? SITE_WRITE : SITE_PTRACE))))
        tracee->call_stops = STOP_AT_EVERY_CALL;
}
