/* Tells a test that its runner killed for taking too long from a helper that a test dismissed, and
 * both from a process that was killed from outside.
 *
 * The stack can be read only at the kill, but whether it was a time-out shows afterwards, when the
 * runner fails. So a process is captured if its killer had been waiting for it, and the report is
 * judged when the command has ended. */
#pragma once

#include "cmd/run/hangs/observer.h"

#include <json.h>

struct kill {
    enum {
        KILL_BY_RUNNER,
        KILL_BY_ALARM,
        KILL_BY_WATCHDOG, /* an interpreter's alarm or second thread, if its stacks bear that out */
        KILL_UNEXPLAINED,
    } kind;
    const struct observed_process *victim;
    const struct observed_process *runner,
        *runners_child; /* that child is the victim, or above it */
    bool is_helper;     /* it was killed with a test that was not seen to wait for it */
    double time;
    json_object *facts; /* those of its capture; for one that is unexplained, its "program" */
};

struct kills {
    ARRAY(struct kill) list;
    /* Two readings of how often the kernel has killed for lack of memory. The later one may count a
     * kill that we have yet to see. */
    uint64_t earlier_count, later_count;
    double next_count;
    double muted_until; /* we are ending the command ourselves, or have been told to */
};

struct tracees;

/* To be called at the start, and every second or two. */
void kills_note_time(struct kills *kills, double now);

/* For a thread that is stopped at the delivery of a signal that dumps no core. */
void kills_on_signal(struct tracees *tracees, pid_t tid, int number);
/* For a thread that is stopped as it exits. */
void kills_on_thread_exit(struct tracees *tracees, pid_t tid);

/* Gives each capture's facts their "judgement", and tells the hooks of unexplained kills. */
void kills_judge(struct tracees *tracees, bool has_command_failed);

void kills_deinit(struct kills *kills);
