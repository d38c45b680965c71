/* Files from debuginfod servers, through a helper program, under one deadline for a report. */
#pragma once

#include "lib/inquest.h"

#include <signal.h>

struct debuginfod {
    double seconds; /* allowed for each report */
    bool no_cache;
    double spent;
    bool timed_out, has_ever_timed_out;
    bool is_not_there;    /* the last file asked for: the servers said so, rather than failed */
    _Atomic pid_t helper; /* 0 unless one is running */
    volatile sig_atomic_t is_cancelled; /* only what has been downloaded already is used */
    bool was_refused;                   /* a file was wanted then, which the servers may have had */
    int last_complaint;                 /* an errno value */
};

/* Does DEBUGINFOD_URLS name any? */
bool debuginfod_has_servers(void);

/* Returns a descriptor, or -1. Says on standard error if the servers or the cache fail. */
int debuginfod_fetch(struct debuginfod *debuginfod, enum inquest_artifact artifact,
                     const char *build_id);

/* For another thread: makes a fetch that is in progress fail. */
void debuginfod_interrupt(const struct debuginfod *debuginfod);

/* For the next report. */
static inline void debuginfod_reset(struct debuginfod *debuginfod)
{
    debuginfod->spent = 0;
    debuginfod->timed_out = false;
}
