/* How the collector's background threads wait without delaying its exit. */
#pragma once

#include "lib/base/clock.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Sleeps for `seconds`, or until `*is_stopping` is set. False if it is set. */
static inline bool pause_unless(const atomic_bool *is_stopping, double seconds)
{
    enum { TICK_MILLISECONDS = 50 };

    for (double end = clock_seconds() + seconds; !*is_stopping && clock_seconds() < end;)
        poll(NULL, 0, TICK_MILLISECONDS);
    return !*is_stopping;
}
