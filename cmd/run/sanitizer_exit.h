/* Sanitizers and Go's runtime end a faulty program with an exit status, not with a signal. */
#pragma once

#include "cmd/run/tracees.h"

/* For any thread that is stopped as it exits. */
void sanitizer_exit_on_thread_exit(struct tracees *tracees, pid_t tid);
