/* Runs a command under ptrace, and catches each process beneath it just before a signal would make
 * it dump core. Every signal is passed on as it came, so programs behave as they would alone. */
#pragma once

#include "cmd/analyze/stopped_threads.h"
#include "cmd/run/capture.h"

enum unwatched_cause {
    UNWATCHED_ON_REQUEST,
    UNWATCHED_FOR_A_TRACER, /* a debugger or a sanitizer sees what becomes of it instead */
    UNWATCHED_WHOLLY,
    UNWATCHED_AFTER_THE_END, /* it outlived the command */
    UNWATCHED_KILLED,        /* from outside, or by someone unknown */
};

struct tracer_hooks {
    void *context;
    void (*forked)(void *context, pid_t child); /* while its parent is still stopped */
    void (*executed)(void *context, pid_t pid);
    /* It crashed and could not be caught. `signal` is 0 if its sanitizer ended it, and `program` is
     * NULL if that is not known. */
    void (*crash_without_report)(void *context, pid_t pid, const char *program, int signal,
                                 const char *why);
    bool (*skips)(void *context, const char *program);
    void (*unwatched)(void *context, const char *program, enum unwatched_cause cause,
                      const char *reason);
};

struct tracer_result {
    bool started, timed_out;
    int exit_status; /* as a shell would give it */
};

bool signal_dumps_core(int number);

struct workers;

/* A `timeout` of 0 is none. It prints its own error if the command cannot start. */
struct tracer_result tracer_run(char *const *command, double timeout,
                                const struct tracer_hooks *hooks, struct workers *workers);
