/* The tracer's side of its workers: it starts one for each captured process, lets a few of them
 * analyse at a time, and takes their reports. Nothing here waits for one. */
#pragma once

#include "cmd/analyze/analysis.h"
#include "cmd/run/outcomes.h"
#include "lib/process/proc.h"

#include <poll.h>

enum { MAX_WORKERS = 64 };

struct worker {
    enum { WORKER_READING, WORKER_QUEUED, WORKER_ANALYSING } state;
    pid_t pid;
    int socket;
    struct capture capture;
    char name[PROC_NAME_SIZE];
    double lets_go_at; /* when the captured process is no longer needed */
    struct printbuf *answer;
};

struct workers {
    struct analysis *analysis;
    struct results *results;
    struct worker list[MAX_WORKERS]; /* oldest first */
    size_t count;
    ARRAY(struct outcome) hangs; /* possible hangs, until the command has ended */
    bool is_hurried;
};

/* For a process whose threads are all stopped. It takes a reference to the facts. False if there
 * are too many workers for now. */
bool workers_start(struct workers *workers, const struct capture *capture,
                   const struct stopped_threads *stopped);

/* Until when the process of this capture must stay stopped: INFINITY while it is being read. */
double workers_need_until(const struct workers *workers, const struct capture *capture);

/* Fills in an entry for each worker, and returns how many. */
size_t workers_to_poll(const struct workers *workers, struct pollfd polled[MAX_WORKERS]);
/* Takes whatever they have written. */
void workers_serve(struct workers *workers);

/* From now on, none waits for debuginfod. */
void workers_hurry(struct workers *workers);

/* Ends those that remain, which counts as a failure of each, and reports the hangs. */
void workers_finish(struct workers *workers);
