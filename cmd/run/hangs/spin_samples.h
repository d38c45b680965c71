/* Samples of the threads that do nothing but compute. One stack cannot tell the function that loops
 * from those that it calls, and after a SIGKILL it is too late to take another. */
#pragma once

#include "lib/api/live_copy.h"

enum { MAX_SPINNERS = 4, KEPT_SAMPLES = 48 };

struct spinner {
    pid_t tid; /* 0 for an empty place */
    uint64_t switches, transfers;
    double quiet_since;
    bool is_interrupted;
    size_t sample_count, samples_taken; /* since it last blocked, and ever */
    struct thread_sample *samples;      /* a ring of the latest */
};

struct spin_samples {
    uint64_t cpu_time;
    struct spinner spinners[MAX_SPINNERS];
};

/* Interrupts each thread that has neither blocked, read nor written for a while, since such a
 * thread cannot notice; or, once the time is up, any that is running. Returns whether the
 * process has run since the last look. */
bool spin_samples_look(struct spin_samples *samples, pid_t pid, bool is_time_up);

/* Has the sampling of a thread only just begun? A time-out may be near. */
bool spin_samples_are_few(const struct spin_samples *samples);

/* For a thread that has stopped, for whatever reason. */
void spin_samples_on_stop(struct spin_samples *samples, pid_t tid);

/* NULL unless there are samples of the thread. */
const struct spinner *spin_samples_of(const struct spin_samples *samples, pid_t tid);

void spin_samples_deinit(struct spin_samples *samples);
