/* The processes that are being kept stopped for a capture. The tracer hands over each stop of their
 * threads, and gets it back when the process has been read. Nothing here waits. */
#pragma once

#include "cmd/run/capture.h"
#include "lib/base/array.h"

/* A thread's stop, as waitpid() told it. */
struct thread_stop {
    pid_t tid;
    int status;
    bool is_handled; /* all that is left to do is to resume it, with `signal` */
    int signal;
    bool ends_namespace; /* it is a process 1, and has crashed */
};

struct captures {
    ARRAY(struct hold *) holds;
    ARRAY(struct thread_stop) released; /* for the tracer to take, in order */
    size_t taken;
};

bool captures_is_held(const struct captures *captures, pid_t tid);

bool captures_has_hang(const struct captures *captures);

/* Returns whether the stop, or the thread's end, concerns a hold; a stop is then kept. */
bool captures_keep(struct captures *captures, struct thread_stop stop);

/* Starts workers, and releases what they have read. Returns when it should be called again at the
 * latest. */
double captures_advance(struct tracees *tracees);

bool captures_take_released(struct captures *captures, struct thread_stop *stop);

/* Counts each process that no worker has begun to read as a failure. */
void captures_abandon(struct tracees *tracees);

void captures_deinit(struct captures *captures);
