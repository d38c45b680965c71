/* What happens at --timeout. */
#pragma once

#include "cmd/run/tracees.h"

/* Captures each process that may be the stuck one. */
void time_up_capture(struct tracees *tracees);

/* Kills all processes, once those have been read. */
void time_up_kill(struct tracees *tracees, pid_t root);
