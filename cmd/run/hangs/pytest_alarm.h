/* Tells pytest-timeout's alarm from one that a Python program set for its own purposes. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Is pytest-timeout's function the one that this CPython process will call for SIGALRM? */
bool pytest_timeout_handles_alarm(pid_t pid);
