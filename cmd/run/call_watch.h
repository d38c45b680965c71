/* Has a thread stop at the few system calls that the tracer must see: ptrace, and a sanitizer's
 * write and clone. Breakpoints say when one is coming. Where those cannot be set, a program that
 * may make such a call stops at every call. Each function is for a stopped thread. */
#pragma once

#include "cmd/run/tracees.h"

/* After execve, once the tracee has its traits. */
void call_watch_start(struct tracees *tracees, pid_t pid);
/* At the first stop of a new thread or process. */
void call_watch_inherit(struct tracees *tracees, pid_t tid);
/* For a SIGTRAP. False if the signal is the program's own. */
bool call_watch_on_trap(struct tracees *tracees, pid_t tid);
