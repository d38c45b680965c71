/* A report as a Sentry event of the native platform. */
#pragma once

#include "report/json_value.h"

struct sentry_limits {
    size_t threads;       /* the crashed one counts, and is always kept */
    size_t frames;        /* for each thread; the middle of a longer stack is left out */
    size_t unused_images; /* those that no kept frame is in */
    size_t goroutines;
};

/* NULL when out of memory. */
json_object *sentry_event(json_object *report, int64_t time, const struct sentry_limits *limits);
