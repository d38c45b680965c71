/* LeakSanitizer clones a checker, which attaches to every thread of its process, looks for leaks,
 * detaches and exits. The process waits for that exit, and only then prints the leaks. So the
 * tracer lends the process and holds the checker instead, whose exit says when to take the process
 * back. */
#pragma once

#include "cmd/run/tracees.h"

/* For a thread that is stopped at the end of that clone. `checker` is the call's result. False if
 * the process could not be lent, and is still attached. */
bool leak_check_lend(struct tracees *tracees, pid_t tid, pid_t checker);

/* For a checker that is stopped as it exits. */
void leak_check_take_back(struct tracees *tracees, pid_t checker);
