/* What a worker has made of a capture goes to the log and to the results. Only the tracer writes to
 * the log, and a whole report at a time, so reports do not mix. */
#pragma once

#include "cmd/run/results.h"

struct outcome {
    struct capture capture;
    json_object *answer; /* a worker's; or an "error", with the "name" of the process */
};

void outcome_publish(const struct outcome *outcome, struct results *results);

/* For all captures of hangs together, once their facts have a "judgement". */
void outcomes_publish_hangs(const struct outcome *outcomes, size_t count, struct results *results);

void outcome_deinit(struct outcome *outcome);

/* Notes that `what` happened to a process, and why there is no report. `program` may be NULL. */
void results_add_failure(struct results *results, pid_t pid, const char *program, const char *what,
                         const char *why);
