/* Crash storms. The first few crashes of a signature in an hour are published each by itself. Of
 * the rest, the first is saved in held/ and the others are counted; after a while it is published
 * with their number as its `repeats`.
 *
 * Before a count is published, it is made final by saving it in the state's "sealed" list.
 * Publishing it again after a kill then gives the same id with the same number, which store and
 * collector take as one. */
#pragma once

#include "cmd/hook/state.h"

/* For a crash that comes again if this process is killed. If the report is to go in full, that is
 * saved in the state before it is published. Otherwise other crashes could use up the allowance
 * after a restart, and this one would be both published and counted. */
bool storm_reserve(struct state *state, json_object *report, unsigned per_hour,
                   struct inquest_error *error);

/* Changes the state, and does not save it. If the report is not `*counted`, publish it first. */
bool storm_admit(struct state *state, json_object *report, unsigned per_hour,
                 unsigned count_seconds, bool *counted, struct inquest_error *error);

/* Publishes the counts that are due, or `all`, and saves the state if there are any. */
bool storm_publish_counts(struct state *state, bool all,
                          bool (*publish)(void *context, json_object *report,
                                          struct inquest_error *error),
                          void *context, struct inquest_error *error);

/* Until the next count is due; -1 if there is none. */
int storm_seconds_left(const struct state *state);

/* Is this report the first of a count that is not published yet? */
bool storm_count_started_by(const struct state *state, json_object *report);
