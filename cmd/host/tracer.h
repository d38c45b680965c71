/* Runs a command under ptrace, and catches each process beneath it just before a signal would make
 * it dump core. Every signal is passed on as it came, so programs behave as they would alone. */
#pragma once

#include "cmd/host/halt.h"

struct tracer_hooks {
    void *context;
    /* The process is held still during the call. If it `crashed`, its first thread has the signal.
     */
    void (*caught)(void *context, const struct halt *halt, bool crashed);
    /* It died of such a signal without stopping first, as when seccomp kills it. */
    void (*missed)(void *context, pid_t pid, int signal);
    bool (*skips)(void *context, const char *program);
    void (*let_go)(void *context, const char *program, const char *reason);
};

struct tracer_result {
    bool started, timed_out;
    int exit_status; /* as a shell would give it */
};

/* A `timeout` of 0 is none. Says itself why it could not start. */
struct tracer_result tracer_run(char *const *command, double timeout,
                                const struct tracer_hooks *hooks);
