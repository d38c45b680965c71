/* When the tracer detaches from a process, which is as late and as seldom as it can.
 *
 * A process has only one tracer, so one that is about to get another must be detached first. For a
 * leak check it is only lent, and attached again before it prints what was found. Each function is
 * for a stopped thread, and may leave that thread TRACEE_GONE. */
#pragma once

#include "cmd/run/tracees.h"

void detach_policy_on_exec(struct tracees *tracees, pid_t pid);
void detach_policy_on_system_call(struct tracees *tracees, pid_t tid);
/* For a process that outlives the tracer, and need not be stopped. */
void detach_policy_on_outliving(struct tracees *tracees, pid_t pid);

/* Reports to the hooks each process that has crashed since it was detached. */
void detach_policy_collect(struct tracees *tracees);
