/* When the tracer lets go of a process, which is as late and as seldom as it can.
 *
 * A program that may need ptrace for itself is stopped at each system call, and only the process
 * that is about to get another tracer is let go. Those stops are slow, so a thread has a ration of
 * them. Each function is for a stopped thread, and may leave that thread TRACEE_GONE. */
#pragma once

#include "cmd/run/tracees.h"

void detach_policy_on_new_thread(struct tracees *tracees, pid_t tid);
void detach_policy_on_exec(struct tracees *tracees, pid_t pid);
void detach_policy_on_system_call(struct tracees *tracees, pid_t tid);

/* These are the moments at which a program is likeliest to start tracing. */
void detach_policy_on_fork(struct tracee *tracee);
void detach_policy_on_crash_signal(struct tracee *tracee);

/* Tells the hooks of those that have crashed since they were let go. */
void detach_policy_collect(struct tracees *tracees);
