/* Captures a process for a report: stops all of its threads, and keeps them stopped until it has
 * been read. */
#pragma once

#include "lib/inquest.h"

#include <json.h>

enum capture_reason {
    CAPTURE_CRASH,   /* `tid` is stopped for a signal that dumps core */
    CAPTURE_FINDING, /* `tid` has found a fault, and the process goes on afterwards */
    CAPTURE_HANG,    /* our time is up */
    CAPTURE_KILL,    /* it may be being ended for taking too long */
};

struct capture {
    enum capture_reason reason;
    pid_t pid;
    pid_t tid; /* a stopped thread, which the report has first; or 0 */
    /* An object for what must be read at once and is needed later. The capture owns it, and makes
     * an empty one if it is given none. */
    json_object *facts;
    /* Optional. It runs in a worker process, when the captured process may be gone and `process`
     * reads a copy of its memory. It signs the report again if it must. False drops the report. */
    bool (*amend)(const struct capture *capture, struct inquest_process *process,
                  json_object *report);
    /* Optional, and in the worker too: before the report is built. */
    void (*prepare)(const struct capture *capture, struct inquest_process *process);
    /* Optional: a new array of reports to use in place of the amended one, or NULL to keep it. */
    json_object *(*divide)(json_object *report);
    const struct spin_samples *samples; /* optional */
};

static inline bool capture_is_of_hang(const struct capture *capture)
{
    return capture->reason == CAPTURE_HANG || capture->reason == CAPTURE_KILL;
}

struct tracees;

/* This may return before the process has been read. The caller must not resume or detach its
 * threads: the tracer resumes them afterwards, as it would have without the capture. */
void capture_process(struct tracees *tracees, struct capture capture);
