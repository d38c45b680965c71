/* Publishes reports: stores them on the host, spools them for the collector, and prints a line for
 * each. These functions print their own errors. */
#pragma once

#include "cmd/hook/hook.h"

/* Publishes the report or adds it to a count, and saves the state. */
bool publish_or_count(struct hook *hook, struct state *state, struct examiner_result *result);
/* Publishes the counts that are due, or `all`. */
bool publish_counts(struct hook *hook, struct state *state, bool all);

/* Under --upload, sends what has been spooled. */
void publish_flush(struct hook *hook);
