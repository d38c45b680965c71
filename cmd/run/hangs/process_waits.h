/* What the threads of a running process are blocked on. It is read from /proc, and stops nothing.
 */
#pragma once

#include "lib/process/proc.h"

struct wait_target {
    pid_t pid;  /* a child, or 0 */
    ino_t pipe; /* or a pipe that it wants to read */
    bool by_main_thread;
};

struct process_waits {
    ARRAY(struct wait_target) targets;
    bool for_any_child;
    bool is_timed;     /* it may wake by itself, as one that keeps a time-out must */
    bool main_sleeps;  /* its main thread only lets time pass */
    bool main_is_busy; /* that runs, or is in a call which has nothing to do with children */
};

void process_waits_read(struct process_waits *waits, pid_t pid, const struct proc_status *status);

static inline void process_waits_deinit(struct process_waits *waits)
{
    free(waits->targets.items);
}

/* Is `other` waited for by its id, or through a pipe that it can write to? */
bool process_waits_for(const struct process_waits *waits, pid_t other, bool by_main_thread_only);

/* How many bytes a thread has read and written; 0 if the kernel does not count them. */
uint64_t thread_transfer_count(pid_t tid);

struct blocked_call {
    long number; /* -1 outside a system call */
    uint64_t arguments[6], sp;
};

/* For a thread that is running, it is all zeros but for a `number` of -1. */
struct blocked_call thread_blocked_call(pid_t tid);
