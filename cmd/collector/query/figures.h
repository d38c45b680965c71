/* The plots of some crashes, and the hosts, versions, programs and labels that they have. */
#pragma once

#include "cmd/collector/query/selection.h"

enum { PLOTTED_DAYS = 30, PLOTTED_HOURS = 48, LISTED_HITS = 100 };

/* Adds `daily`, `host_count` and so on to an array of groups, whose numbers are `heads`. If
 * `is_detailed`, also `hourly` and the lists. These are false when out of memory. */
bool figures_add_to_groups(const struct selection *selection, json_object *groups,
                           const uint32_t *heads, bool is_detailed);
/* The same with details, of all crashes together. */
bool figures_add_to_totals(const struct crash_index *index, json_object *totals);

/* [{name, crashes, open, fixed, ignored, regressed}], where the states count groups. Those beyond
 * the first `limit` programs share one entry, and so do crashes without a program. */
json_object *figures_by_program(const struct selection *selection, size_t limit);
