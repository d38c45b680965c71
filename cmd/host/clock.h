#pragma once

#include "report/upload/seconds.h"

/* For intervals only. */
static inline double clock_seconds(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}
