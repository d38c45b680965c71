#include "cmd/collector/http/watchdog.h"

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
    double now = clock_seconds();

    pthread_mutex_lock(&watchdog->lock);
    for (struct deadline *deadline = LIST_FIRST(&watchdog->deadlines); deadline;
         deadline = LIST_NEXT(deadline, link))
        if (deadline->time > 0 && deadline->time < now)
            shutdown(deadline->fd, SHUT_RDWR);
    pthread_mutex_unlock(&watchdog->lock);
}

struct deadline *deadline_create(struct watchdog *watchdog, int fd)
{
    struct deadline *deadline = malloc(sizeof *deadline);

    if (!deadline)
        return NULL;
    *deadline = (struct deadline){watchdog, fd, clock_seconds() + watchdog->seconds};
    pthread_mutex_lock(&watchdog->lock);
    LIST_INSERT_HEAD(&watchdog->deadlines, deadline, link);
    pthread_mutex_unlock(&watchdog->lock);
    return deadline;
}

void deadline_destroy(struct deadline *deadline)
{
    if (!deadline)
        return;
    pthread_mutex_lock(&deadline->watchdog->lock);
    LIST_REMOVE(deadline, link);
    pthread_mutex_unlock(&deadline->watchdog->lock);
    free(deadline);
}

static void set_time(struct deadline *deadline, double time)
{
    pthread_mutex_lock(&deadline->watchdog->lock);
    deadline->time = time;
    pthread_mutex_unlock(&deadline->watchdog->lock);
}

static double full_timeout(const struct deadline *deadline)
{
    return clock_seconds() + deadline->watchdog->seconds;
}

void deadline_restart(struct deadline *deadline, size_t reply_bytes)
{
    if (deadline)
        set_time(deadline, full_timeout(deadline) + (double)reply_bytes / slowest_bytes_per_second);
}

void deadline_credit(struct deadline *deadline, size_t bytes)
{
    if (deadline)
        set_time(deadline, MIN(full_timeout(deadline),
                               deadline->time + (double)bytes / slowest_bytes_per_second));
}

void deadline_pause(struct deadline *deadline)
{
    if (deadline)
        set_time(deadline, 0);
}
