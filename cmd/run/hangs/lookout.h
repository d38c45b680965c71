/* Looks now and then at each process that has lasted a while, and notes who waits for whom. When a
 * process is killed, that tells a test which ran out of time from a helper which was dismissed. */
#pragma once

#include "cmd/run/hangs/spin_samples.h"
#include "lib/process/proc.h"

struct lasting {
    pid_t pid;
    char name[PROC_NAME_SIZE];
    struct lasting *parent; /* NULL for the command */
    double born, next_look, next_sample, ended;
    bool has_ended, has_due_child;
    int status; /* as from waitpid() */
    struct spin_samples samples;

    /* At the last look. */
    uint64_t switches, transfers;
    pid_t youngest_child;
    bool was_running, is_timed;
    bool is_waiter; /* it waits for a child that does not in turn wait for it */
    bool is_reader; /* it waits for input from its parent or a sibling */
    /* A bit for each look, the latest lowest. `awaited` is set if its parent waited for it; and
     * `passed_over` if that waited for any child, and had a younger one. */
    unsigned awaited, passed_over;
    unsigned waited; /* the same for `is_waiter` */

    /* For kills.c. */
    bool is_signalled, has_exited;
    unsigned alarm_count;
    double last_alarm; /* or its birth */
};

struct lookout {
    struct arena arena;
    struct table by_pid;
    ARRAY(struct newborn {
        pid_t pid;
        double born;
    })
    young;
    ARRAY(struct lasting *) alive;
    double next_look; /* a round of all that are due, or just some samples */
    double next_round, rests_until;
    bool is_doomed; /* all are about to be killed, so nothing is lost by disturbing them */
};

void lookout_on_birth(struct lookout *lookout, pid_t pid);
void lookout_on_stop(struct lookout *lookout, pid_t tid);
void lookout_on_death(struct lookout *lookout, pid_t pid, int status);

/* Looks at those whose turn it is, or at `all`, and sets `next_look`. */
void lookout_look(struct lookout *lookout, bool all);

/* The record of a live process, which is made if it has none yet. NULL if it is not ours. */
struct lasting *lookout_find(struct lookout *lookout, pid_t pid);

void lookout_deinit(struct lookout *lookout);

/* Is it one of the programs that are known to keep time-outs for their children? */
bool lasting_is_runner(const struct lasting *process);
/* Does it run tests, so that a time-out of its own is never part of a test? */
bool lasting_is_test_runner(const struct lasting *process);
/* Has its parent been waiting for it in particular? */
bool lasting_is_awaited(const struct lasting *process);
/* Is it only held up by another process, or does it only serve one? */
bool lasting_is_bystander(const struct lasting *process);
