/* Follows what a sanitizer prints, wherever that goes, and captures the process at the end of each
 * finding. The sanitizer has applied its options and suppressions by then, and the thread is still
 * in the function that was at fault. */
#pragma once

#include "cmd/run/ptrace_calls.h"
#include "cmd/run/tracees.h"

/* For a thread that is stopped at the start of a write. */
void sanitizer_output_on_write(struct tracees *tracees, pid_t tid, const struct system_call *call);

/* For a thread that is stopped as it exits. True if it was in the middle of a finding, which is
 * then captured as it stands. */
bool sanitizer_output_finish(struct tracees *tracees, pid_t tid);

/* For a thread that is about to die of SIGABRT. With abort_on_error=1, that may be for a finding
 * that has been captured already. False if the caller is to capture it, as any crash. */
bool sanitizer_output_on_abort(struct tracees *tracees, pid_t tid);
