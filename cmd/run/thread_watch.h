/* What is kept for a thread, to see its sanitizer's findings. Execve clears it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct thread_watch {
    bool is_starting;        /* its libraries are not yet loaded */
    bool starts_leak_check;  /* it is in the clone that makes the checker */
    bool is_aborting;        /* its sanitizer has said so */
    bool has_unread_finding; /* and that has been said */
    pid_t checked;           /* for a leak checker: the process that it has been lent */
    unsigned lent_sites;     /* and the breakpoints that were taken out of that */

    /* These are for a whole process, and kept by its leader. */
    uint64_t serial; /* given at its first finding; 0 until then */
    bool is_exit_seen;
};
