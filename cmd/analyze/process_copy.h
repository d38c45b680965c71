/* Reads a stopped process, so that it can run on while its report is made. */
#pragma once

#include "cmd/analyze/analysis.h"
#include "lib/api/live_copy.h"

struct copy_options {
    bool is_ending;  /* as for live_copy_start() */
    bool reads_more; /* the caller will read more memory than analysis_report() does */
};

/* Fetches nothing. Afterwards the process may be let go; call live_copy_finish() then. `tid` is a
 * stopped thread. False when out of memory. */
bool process_copy(struct live_copy *copy, struct analysis *analysis,
                  struct inquest_process *process, pid_t tid, struct copy_options options);
