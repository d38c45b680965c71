/* Makes the report of a process that was captured alive into the report of a hang. */
#pragma once

#include "cmd/analyze/stopped_threads.h"
#include "cmd/run/capture.h"
#include "cmd/run/hangs/observer.h"
#include "cmd/run/hangs/stuck_thread.h"

/* The "judgement" among a capture's facts, once the command has ended. */
enum hang_judgement {
    JUDGED_NO_HANG,
    JUDGED_TOLERATED, /* it ran out of time, and the command passed all the same */
    JUDGED_HANG_IF_WATCHDOG,
    JUDGED_HANG,
};

/* For the capture. A "bystander" is reported only if it has a deadlock, or nothing else of its
 * "job" is. That is the pid which ctest or its like started for the test; 0 stands for the whole
 * command. */
json_object *hang_facts(const char *summary, const struct observed_process *process);

typedef ARRAY(struct thread_activity) thread_activities;

/* While the process is stopped. */
thread_activities hang_read_activities(const struct capture *capture,
                                       const struct stopped_threads *stopped);

/* Has a runtime ended the program for taking too long, and made that look like a crash? */
bool report_is_of_time_out(json_object *report);

/* Puts the stuck thread first, and signs the report again. `notes` gets the flags "bystander" and
 * "watchdog". */
void report_make_hang(json_object *report, const struct capture *capture,
                      struct inquest_process *process, const thread_activities *activities,
                      json_object *notes);
