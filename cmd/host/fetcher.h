/* Files from debuginfod servers, through a helper program, under one deadline for a report. */
#pragma once

#include "lib/inquest.h"

struct fetcher {
    double seconds; /* allowed for each report */
    bool no_cache;
    double spent;
    bool timed_out;
};

/* Returns a descriptor, or -1. */
int fetcher_get(struct fetcher *fetcher, enum inquest_artifact artifact, const char *build_id);

/* For the next report. */
static inline void fetcher_reset(struct fetcher *fetcher)
{
    fetcher->spent = 0;
    fetcher->timed_out = false;
}
