/* Finds the stacks in a report. Goroutines and recorded stacks have `frames` as threads do, so the
 * thread_* functions of frame.h work on them too. All of these return NULL if there is none. */
#pragma once

#include "report/json_value.h"

/* The crashed thread, if any crashed. In the report of a hang, the stuck thread or goroutine. */
json_object *report_first_thread(json_object *report);
/* The index of the frame in that thread where the first fault happened. The frames before it are
 * those of signal handlers that ran afterwards. */
size_t report_first_fault_index(json_object *report);
/* The stack that shows the bug. That is the first thread, unless a sanitizer recorded a better one,
 * such as the stack that allocated a leaked block. */
json_object *report_blamed_stack(json_object *report);

/* The array of stacks that a sanitizer recorded earlier, such as where a block was freed. */
json_object *report_recorded_stacks(json_object *report);
/* The first of those that has this role. */
json_object *report_recorded_stack(json_object *report, const char *role);

json_object *report_goroutines(json_object *report);
/* The stuck goroutine of a hang, which is the first in that array. */
json_object *report_stuck_goroutine(json_object *report);
/* The whole array, if the program ended because no goroutine could run. */
json_object *report_deadlocked_goroutines(json_object *report);
