/* Deadlines for connections. libmicrohttpd's own time-out is for silence alone, and a byte every
 * few seconds would hold a connection for ever. */
#pragma once

#include <pthread.h>
#include <stddef.h>
#include <sys/queue.h>

struct deadline {
    struct watchdog *watchdog;
    int fd;
    double time; /* 0 while the collector is working on a reply */
    LIST_ENTRY(deadline) link;
};

struct watchdog {
    pthread_mutex_t lock;
    unsigned seconds;
    LIST_HEAD(, deadline) deadlines;
};

void watchdog_init(struct watchdog *watchdog, unsigned seconds);
/* Shuts down the connections that are late. */
void watchdog_sweep(struct watchdog *watchdog);

/* NULL when out of memory, which the functions below allow. */
struct deadline *deadline_create(struct watchdog *watchdog, int fd);
/* Call it before the descriptor is closed. */
void deadline_destroy(struct deadline *deadline);

/* Sets the deadline to the time-out from now, plus the time that `reply_bytes` take on the slowest
 * link. */
void deadline_restart(struct deadline *deadline, size_t reply_bytes);
/* Extends the deadline by the time that `bytes` take on the slowest link, but never past the
 * time-out from now. */
void deadline_credit(struct deadline *deadline, size_t bytes);
void deadline_pause(struct deadline *deadline);
