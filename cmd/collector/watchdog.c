#include "cmd/collector/watchdog.h"

#include "lib/base/clock.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>

static const double slowest_bytes_per_second = 1024;

void watchdog_init(struct watchdog *watchdog, unsigned seconds)
{
    *watchdog = (struct watchdog){PTHREAD_MUTEX_INITIALIZER, seconds};
}

void watchdog_sweep(struct watchdog *watchdog)
{
    double now = seconds_on(CLOCK_MONOTONIC);

    pthread_mutex_lock(&watchdog->lock);
    for (struct watch *watch = LIST_FIRST(&watchdog->watches); watch;
         watch = LIST_NEXT(watch, link))
        if (watch->deadline > 0 && watch->deadline < now)
            shutdown(watch->fd, SHUT_RDWR);
    pthread_mutex_unlock(&watchdog->lock);
}

struct watch *watch_create(struct watchdog *watchdog, int fd)
{
    struct watch *watch = malloc(sizeof *watch);

    if (!watch)
        return NULL;
    *watch = (struct watch){watchdog, fd, seconds_on(CLOCK_MONOTONIC) + watchdog->seconds};
    pthread_mutex_lock(&watchdog->lock);
    LIST_INSERT_HEAD(&watchdog->watches, watch, link);
    pthread_mutex_unlock(&watchdog->lock);
    return watch;
}

void watch_destroy(struct watch *watch)
{
    if (!watch)
        return;
    pthread_mutex_lock(&watch->watchdog->lock);
    LIST_REMOVE(watch, link);
    pthread_mutex_unlock(&watch->watchdog->lock);
    free(watch);
}

static void set_deadline(struct watch *watch, double deadline)
{
    pthread_mutex_lock(&watch->watchdog->lock);
    watch->deadline = deadline;
    pthread_mutex_unlock(&watch->watchdog->lock);
}

static double fresh_deadline(const struct watch *watch)
{
    return seconds_on(CLOCK_MONOTONIC) + watch->watchdog->seconds;
}

void watch_restart(struct watch *watch, size_t reply_bytes)
{
    if (watch)
        set_deadline(watch, fresh_deadline(watch) + (double)reply_bytes / slowest_bytes_per_second);
}

void watch_credit(struct watch *watch, size_t bytes)
{
    if (watch)
        set_deadline(watch, MIN(fresh_deadline(watch),
                                watch->deadline + (double)bytes / slowest_bytes_per_second));
}

void watch_pause(struct watch *watch)
{
    if (watch)
        set_deadline(watch, 0);
}
