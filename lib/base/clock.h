/* Times as plain numbers. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* For intervals only. */
static inline double clock_seconds(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

static inline uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}
