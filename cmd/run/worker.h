/* The process that reads one captured process, and then makes its reports. The tracer outlives
 * whatever it meets.
 *
 * It writes one byte to its socket when the captured process can be let go, and waits for a byte in
 * return. It then writes {"entries": [...]}, and exits. An entry has a "report", its "text" for the
 * log unless it is to stay out of that, and the flags of report_make_hang(). */
#pragma once

#include "cmd/analyze/analysis.h"
#include "cmd/run/results.h"

#include <signal.h>

/* Sent to a worker's process group, this ends its waiting for debuginfod. */
enum { SIGNAL_STOP_FETCHING = SIGUSR1 };

struct worker_input {
    struct analysis *analysis;
    const struct results *results;
    const struct capture *capture;
    const struct stopped_threads *stopped;
    struct inquest_process *process;
    int socket;
};

/* In a new child, which has SIGNAL_STOP_FETCHING blocked. */
_Noreturn void worker_main(const struct worker_input *input);
