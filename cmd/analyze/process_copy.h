/* Reads a stopped process, so that it can run on while its report is made. */
#pragma once

#include "cmd/analyze/analysis.h"
#include "lib/api/live_copy.h"

/* Fetches nothing. Afterwards the process may be let go; call live_copy_finish() then. See
 * live_copy_start() for the rest. False when out of memory. */
bool process_copy(struct live_copy *copy, struct analysis *analysis,
                  struct inquest_process *process, pid_t tid, bool is_ending);
