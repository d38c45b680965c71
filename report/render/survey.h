/* What renderings work out from a report, beyond its fields. */
#pragma once

#include "report/json_value.h"

enum lack { LACK_FILE, LACK_DEBUG_INFO };

/* The name of a module in the first stack that is without something, or NULL. The system's own
 * libraries are not expected to have debug information. */
const char *report_module_without(json_object *report, enum lack lack);

/* The threads, those with the same stack together: an array of arrays, in order of first
 * appearance. A crashed thread is a group of its own. */
json_object *report_group_threads(json_object *report);

/* The entry of `modules` that a frame lies in, or NULL. Two modules can have one path. */
json_object *report_module_of(json_object *report, json_object *frame);
