/* Which of the bugs that were found does a baseline know? */
#pragma once

#include "report/json_value.h"

/* `found` is an array of groups, as a summary has them. Each gets its `status`, and a `doubt` where
 * a baseline from an older inquest cannot settle it. Returns the baseline's groups that were not
 * found, by hash; NULL when out of memory. */
json_object *baseline_judge(json_object *baseline, json_object *found);
