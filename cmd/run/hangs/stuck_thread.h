/* Which of a hung process's threads is the stuck one, rather than one that waits for it or for
 * work.
 */
#pragma once

#include "report/frame.h"

/* What the kernel says of a thread. */
struct thread_activity {
    int64_t tid;      /* as the report has it */
    pid_t traced_tid; /* in our namespace */
    bool is_running;  /* it was in no system call, or was seen to spin */
    int64_t joined;   /* the thread whose end it waits for, if that is known */
};

struct stuck_thread {
    json_object *thread;                    /* or goroutine; NULL if the report has none */
    const struct thread_activity *activity; /* NULL for a goroutine */
    bool is_running;
    bool is_idle; /* even this one only waits for work */
};

struct stuck_thread stuck_thread_find(json_object *report, const struct thread_activity *activities,
                                      size_t count);

/* Is it the program's own, and no test framework's? */
bool frame_is_test_code(const struct frame *frame);
