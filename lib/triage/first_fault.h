/* The fault that set off a signal handler, where that handler then had the process ended. */
#pragma once

#include "lib/triage/triage.h"

struct first_fault {
    struct inquest_signal signal; /* number 0 if there is none */
    size_t thread;
    size_t frame;           /* the machine frame that it struck */
    unsigned handler_depth; /* the signal frames above that one; 0 if the handler has returned */
};

/* In the thread that got the fatal signal. */
struct first_fault first_fault_in_ending_thread(struct triage *triage);

/* In another, whose handler has left it to a reporter or a watchdog to end the process. */
struct first_fault first_fault_in_other_thread(struct triage *triage);
