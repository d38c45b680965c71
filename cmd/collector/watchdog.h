/* Deadlines for connections. libmicrohttpd's own time-out is for silence alone, and a byte every
 * few seconds would hold a connection for ever. */
#pragma once

#include <pthread.h>
#include <stddef.h>
#include <sys/queue.h>

struct watch {
    struct watchdog *watchdog;
    int fd;
    double deadline; /* 0 while it is the client that waits */
    LIST_ENTRY(watch) link;
};

struct watchdog {
    pthread_mutex_t lock;
    unsigned seconds;
    LIST_HEAD(, watch) watches;
};

void watchdog_init(struct watchdog *watchdog, unsigned seconds);
/* Shuts down the connections that are late. */
void watchdog_sweep(struct watchdog *watchdog);

/* NULL when out of memory, which the functions below allow. */
struct watch *watch_create(struct watchdog *watchdog, int fd);
/* Before the descriptor is closed. */
void watch_destroy(struct watch *watch);

/* Gives the time-out, and the time that `reply_bytes` take on the slowest link. */
void watch_restart(struct watch *watch, size_t reply_bytes);
/* Bytes received earn the time that they take on the slowest link. It cannot be saved up. */
void watch_credit(struct watch *watch, size_t bytes);
void watch_pause(struct watch *watch);
