/* What the tracer does when a thread beneath the command stops or ends. */
#pragma once

#include "cmd/run/tracees.h"

/* The thread is resumed, unless a capture holds it. */
void thread_events_handle(struct tracees *tracees, struct thread_stop stop);
