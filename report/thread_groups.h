#pragma once

#include "report/json_value.h"

/* The threads, those with the same stack together: an array of arrays, in order of first
 * appearance. A crashed thread is a group of its own. */
json_object *report_group_threads(json_object *report);
