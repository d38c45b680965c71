/* What the tracer knows of each thread beneath the command. */
#pragma once

#include "cmd/run/captures.h"
#include "cmd/run/detached.h"
#include "cmd/run/hangs/kills.h"
#include "cmd/run/program_traits.h"
#include "cmd/run/thread_watch.h"
#include "cmd/run/tracer.h"
#include "lib/base/arena.h"
#include "lib/base/table.h"

#include <limits.h>
#include <sys/ptrace.h>

enum {
    TRACE_OPTIONS = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                    PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD
};

struct tracee {
    enum { TRACEE_GONE, TRACEE_PROCESS, TRACEE_THREAD, TRACEE_REPORTED } state;
    struct program_traits traits;
    struct thread_watch watch;
    enum { STOP_AT_NO_CALL, STOP_AT_NEXT_CALL, STOP_AT_EVERY_CALL } call_stops;
};

struct tracees {
    const struct tracer_hooks *hooks;
    struct table by_tid;
    struct arena arena;
    struct tracee spare; /* stands in when there is no memory for another */
    detached_list detached;
    struct captures captures;
    struct workers *workers;
    struct observer observer;
    struct kills kills;
    bool has_started;
    bool has_seen_traits; /* until then, no new process can have inherited any */
};

/* Never NULL. One that is not known is TRACEE_GONE. */
struct tracee *tracee_for(struct tracees *tracees, pid_t tid);
/* Those that are traced now, by id. */
pid_list tracees_list_processes(const struct tracees *tracees);
void tracees_deinit(struct tracees *tracees);

/* The path of what a process runs; or its name, if the path cannot be read. */
const char *program_of(pid_t pid, char path[PATH_MAX]);

/* The number of the call that a thread is in, or -1. `line` gets its arguments, sp and pc too. */
long read_system_call(pid_t tid, char *line, int size);
