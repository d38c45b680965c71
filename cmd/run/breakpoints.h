/* Breakpoints in the processor's debug registers. They belong to one thread, change no memory, and
 * cost nothing until one is hit. A new thread has none, and execve clears them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { BREAKPOINT_COUNT = 4 };

/* For a stopped thread. An address of 0 is no breakpoint. False if the host cannot set them. */
bool breakpoints_set(pid_t tid, const uint64_t addresses[BREAKPOINT_COUNT]);

/* The address of the breakpoint that the thread has stopped at, or 0. */
uint64_t breakpoint_hit(pid_t tid);

/* For a stopped thread that is about to be detached, since a hit would kill it afterwards. */
void breakpoints_clear(pid_t tid);
