/* Files from debuginfod servers, through a helper program, under one deadline for a report. */
#pragma once

#include "lib/inquest.h"

struct fetcher {
    double seconds; /* allowed for each report */
    bool no_cache;
    double spent;
    bool timed_out;
    int last_complaint; /* an errno value */
};

/* Returns a descriptor, or -1. Says on standard error if the servers or the cache fail. */
int fetcher_get(struct fetcher *fetcher, enum inquest_artifact artifact, const char *build_id);

/* For the next report. */
static inline void fetcher_reset(struct fetcher *fetcher)
{
    fetcher->spent = 0;
    fetcher->timed_out = false;
}
