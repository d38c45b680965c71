/* Looks now and then at each process that has lasted a while, and notes who waits for whom. When a
 * process is killed, that tells a test which ran out of time from a helper which was dismissed. */
#pragma once

#include "cmd/run/hangs/spin_samples.h"
#include "lib/process/proc.h"

/* A parallel runner goes on starting tests beside a stuck one. A process that is this many times
 * younger than the oldest is taken for one of those. */
enum { MAX_AGE_RATIO = 10 };

struct observed_process {
    pid_t pid;
    char name[PROC_NAME_SIZE];
    struct observed_process *parent; /* NULL for the command */
    double born, next_look, next_sample, ended;
    bool has_ended, has_due_child;
    int status; /* as from waitpid() */
    struct spin_samples samples;

    /* At the last look. */
    uint64_t switches, transfers;
    pid_t youngest_child;
    bool was_running, is_timed;
    bool is_waiter;       /* it waits for a child that does not in turn wait for it */
    bool is_reader;       /* it waits for input from its parent or a sibling */
    unsigned sleep_count; /* how many runs of sleep(1) were seen since its last lasting child */
    /* A bit for each look, the latest lowest. `awaited` is set if its parent waited for it. If
     * the parent waits for any child, the youngest counts as awaited, and the others get a bit in
     * `had_younger_awaited`. */
    unsigned awaited, had_younger_awaited;
    unsigned waited, has_read; /* the same for `is_waiter` and `is_reader` */

    /* For kills.c. */
    bool is_signalled, has_exited;
    unsigned alarm_count;
    double last_alarm; /* or its birth */
};

struct observer {
    struct arena arena;
    struct table by_pid;
    ARRAY(struct young_process {
        pid_t pid;
        double born;
    })
    young;
    ARRAY(struct observed_process *) alive;
    double next_look; /* a round of all that are due, or just some samples */
    double next_round, rests_until;
    bool is_time_up; /* all are about to be killed, so nothing is lost by disturbing them */
};

void observer_on_birth(struct observer *observer, pid_t pid);
void observer_on_stop(struct observer *observer, pid_t tid);
void observer_on_death(struct observer *observer, pid_t pid, int status);

/* Looks at those whose turn it is, or at `all`, and sets `next_look`. */
void observer_look(struct observer *observer, bool all);

/* The record of a live process, which is made if it has none yet. NULL if it is not ours. */
struct observed_process *observer_find(struct observer *observer, pid_t pid);

void observer_deinit(struct observer *observer);

/* Is it one of the programs that are known to keep time-outs for their children? */
bool observed_is_runner(const struct observed_process *process);
/* Does it run tests, so that a time-out of its own is never part of a test? */
bool observed_is_test_runner(const struct observed_process *process);
/* Has its parent been waiting for it in particular? */
bool observed_is_awaited(const struct observed_process *process);
/* Is it a script that runs sleep(1) again and again? Then none of its children is what is stuck. */
bool observed_is_polling_script(const struct observed_process *process);
/* Could it be what is stuck, and not just wait for a child? */
bool observed_may_be_stuck(const struct observed_process *process);
/* Is it only held up by another process, or does it only serve one? */
bool observed_is_bystander(const struct observed_process *process);
