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

/* Is the process in the middle of a finding, or the symbolizer of one that is? That can take many
 * seconds, and is no hang: the finding is reported however the process ends. */
bool sanitizer_output_occupies(pid_t pid);

/* For a thread that is about to die of a signal that dumps core. That may come of a finding: with
 * abort_on_error=1, or if the sanitizer faults as it prints. False if the caller is to capture it,
 * as any crash. */
bool sanitizer_output_on_fatal_signal(struct tracees *tracees, pid_t tid, int number);
