/* Holds every thread of a process still, under ptrace. */
#pragma once

#include "lib/base/array.h"
#include "lib/inquest.h"

struct halt {
    pid_t pid;
    ARRAY(pid_t) threads; /* those that are stopped */
    size_t missed;        /* those that would not stop, in an uninterruptible wait */
};

/* For a process that we trace. `stopped` is a thread that is stopped already and comes first, or 0.
 * The new stops are left for waitpid() to report, so the tracer's loop resumes them as usual. */
void halt_traced(struct halt *halt, pid_t pid, pid_t stopped);

/* For any other. Call halt_detach() whatever the result. */
bool halt_attach(struct halt *halt, pid_t pid, struct inquest_error *error);
void halt_detach(struct halt *halt);

void halt_deinit(struct halt *halt);

/* What to tell a user whose ptrace is refused. */
extern const char ptrace_advice[];
