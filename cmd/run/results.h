/* What becomes of each capture on its way to the outputs. The functions are in the order of their
 * calls. */
#pragma once

#include "cmd/batch/findings.h"
#include "cmd/run/capture.h"
#include "cmd/run/tests/test_names.h"

struct results {
    struct findings *findings;
    const struct rules *rules;
    bool failed; /* a report could not be saved */
    struct test_names names;
};

/* In the tracer, for each new process that its parent need not wait for. */
void results_on_fork(struct results *results, pid_t child);
/* In the tracer, for each process that has just started a program. */
void results_on_exec(struct results *results, pid_t pid);

/* In the tracer, for a crash that cannot be captured. It may be over, and `program` may be NULL. */
bool results_count_if_expected(struct results *results, pid_t pid, const char *program);

/* In the tracer, for a stopped process of which no report is made. The caller frees the name. NULL
 * if it is not known, or may not be shown. */
char *results_test_of(struct results *results, pid_t pid, pid_t tid);

/* In the tracer, while the process is stopped and its ancestors are as they were. Everything else
 * waits, so it must be quick. It may add to the capture's facts. False leaves the process unread.
 */
bool results_on_held(struct results *results, struct capture *capture);

/* In a worker process, before the report is printed. False keeps it out of the log. */
bool results_on_analysed(const struct results *results, const struct capture *capture,
                         struct inquest_process *process, json_object *report);

/* In the tracer. The caller keeps its reference. */
void results_add(struct results *results, json_object *report);

/* After the command has ended and the last report has been added, and before the outputs. */
void results_finish(struct results *results);
