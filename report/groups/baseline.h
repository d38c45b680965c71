/* Which of the bugs that were found does a baseline know? */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

/* baseline_file.h reads one. */
struct baseline {
    /* By hash, as a summary has them, but each may be compressed. One that was read from a short
     * baseline has a `baseline_entry`. */
    json_object *groups;
    bool has_old_examples;
};

/* `found` is an array of groups, as a summary has them. Each gets its `status`, and a `doubt` where
 * a baseline from an older inquest cannot settle it. Returns the baseline's groups that were not
 * found, by hash; NULL when out of memory. */
json_object *baseline_compare(const struct baseline *baseline, json_object *found);
