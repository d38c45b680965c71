/* Notices that a sanitizer has ended its program. */
#pragma once

#include "cmd/run/tracees.h"

/* For any thread that is stopped as it exits. */
void sanitizer_exit_on_thread_exit(struct tracees *tracees, pid_t tid);
