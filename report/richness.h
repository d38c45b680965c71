/* "Richness" measures how much a report says: a point for each frame, one more for its function's
 * name, and one more for its line. Of two reports of one crash, the richer is the better. */
#pragma once

#include "report/json_value.h"

int64_t frame_richness(const char *function, int64_t line);
int64_t thread_richness(json_object *thread);
int64_t report_richness(json_object *report);
