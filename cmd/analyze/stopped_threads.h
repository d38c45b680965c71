/* Stops every thread of a process, with ptrace. */
#pragma once

#include "lib/base/array.h"
#include "lib/inquest.h"

/* A thread that has not stopped by then is left out. */
enum { STOP_TIMEOUT_SECONDS = 2 };

struct stopped_threads {
    pid_t pid;
    ARRAY(pid_t) threads; /* those that are stopped */
    size_t missed;        /* those that would not stop, in an uninterruptible wait */
};

/* For a process that we trace. `stopped_tid` is a thread that is stopped already and comes first,
 * or 0. The new stops are left for waitpid() to report, so the tracer's loop resumes them as usual.
 */
void stopped_threads_from_tracee(struct stopped_threads *stopped, pid_t pid, pid_t stopped_tid);

/* For a process that we do not trace yet. Call stopped_threads_detach() whatever the result. */
bool stopped_threads_attach(struct stopped_threads *stopped, pid_t pid,
                            struct inquest_error *error);
void stopped_threads_detach(struct stopped_threads *stopped);

void stopped_threads_deinit(struct stopped_threads *stopped);

bool thread_has_exited(pid_t tid);

/* What to tell a user whose ptrace is refused. */
extern const char ptrace_advice[];
