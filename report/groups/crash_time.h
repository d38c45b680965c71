/* When a crash happened, and how well that is known. */
#pragma once

#include "report/json_value.h"

struct crash_time {
    int64_t seconds; /* 0 if unknown */
    char source[24]; /* a report's `time_source`, or empty */
};

struct crash_time crash_time_from(int64_t seconds, const char *source);
struct crash_time crash_time_of(json_object *report);

/* Is it the time of the crash itself, rather than unknown or only the time of its file? */
bool crash_time_is_recorded(const struct crash_time *time);
/* Puts a recorded time before a file's, that before none, and else the earlier first. */
int crash_time_compare(const struct crash_time *a, const struct crash_time *b);
