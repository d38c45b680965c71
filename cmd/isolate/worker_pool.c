#include "cmd/isolate/worker_pool.h"

#include "cmd/common/messages.h"
#include "cmd/common/progress.h"
#include "lib/base/cleanup.h"
#include "lib/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { POLL_MILLISECONDS = 250 };

struct worker {
    pid_t pid; /* 0 if there is none */
    uint64_t heartbeat;
    double heartbeat_time;
    bool hung;
    /* The message that is arriving: first its size, then itself. */
    size_t size, received;
    char *message;
};

struct pool_state {
    const struct pool *pool;
    struct pool_slot *slots;
    struct worker *workers;
    struct pollfd *pipes;
    size_t running;
    bool failed;
};

size_t processor_count(void)
{
    cpu_set_t allowed;
    return (size_t)(sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : sysconf(_SC_NPROCESSORS_ONLN));
}

bool pool_send(struct pool_slot *slot, const struct iovec *parts, size_t count)
{
    size_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += parts[i].iov_len;
    fwrite(&size, sizeof size, 1, slot->to_parent);
    for (size_t i = 0; i < count; i++)
        if (parts[i].iov_len)
            fwrite(parts[i].iov_base, parts[i].iov_len, 1, slot->to_parent);
    return fflush(slot->to_parent) == 0 && !ferror(slot->to_parent);
}

static void start_worker(struct pool_state *state, size_t index)
{
    struct pool_slot *slot = &state->slots[index];
    int ends[2] = {-1, -1};

    slot->busy = slot->wants_replacement = false;
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        progress_disable();
        slot->to_parent = fdopen(ends[1], "w");
        exit(slot->to_parent && state->pool->work(state->pool->context, slot) ? EXIT_SUCCESS
                                                                              : EXIT_FAILURE);
    }
    cleanup_close(&ends[1]);
    if (pid < 0) {
        complain("cannot start a worker: %m");
        cleanup_close(&ends[0]);
        state->failed = true;
        return;
    }
    state->workers[index] = (struct worker){.pid = pid, .heartbeat_time = clock_seconds()};
    state->pipes[index] = (struct pollfd){ends[0], POLLIN, 0};
    state->running++;
}

static void reap_worker(struct pool_state *state, size_t index)
{
    struct worker *worker = &state->workers[index];
    const struct pool_slot *slot = &state->slots[index];
    int status = 0;

    close(take_fd(&state->pipes[index].fd));
    TEMP_FAILURE_RETRY(waitpid(worker->pid, &status, 0));
    free(worker->message);
    bool hung = worker->hung;
    *worker = (struct worker){0};
    state->running--;
    if (slot->busy)
        state->pool->on_work_lost(state->pool->context, slot,
                                  hung ? "the analysis hung, and was stopped"
                                       : "the analysis died");
    else
        state->failed |= status != 0;
    if (slot->busy || slot->wants_replacement)
        start_worker(state, index);
}

/* False at the end of the pipe. */
static bool read_from_worker(const struct pool_state *state, size_t index)
{
    struct worker *worker = &state->workers[index];
    char *into = worker->message ? worker->message : (char *)&worker->size;
    size_t wanted = worker->message ? worker->size : sizeof worker->size;
    ssize_t got = TEMP_FAILURE_RETRY(
        read(state->pipes[index].fd, into + worker->received, wanted - worker->received));

    if (got <= 0)
        return false;
    worker->received += (size_t)got;
    if (worker->received < wanted)
        return true;
    worker->received = 0;
    if (!worker->message)
        return (worker->message = calloc(worker->size + 1, 1));
    state->pool->receive(state->pool->context, worker->message, worker->size);
    free(worker->message);
    worker->message = NULL;
    return true;
}

static void kill_worker_if_hung(const struct pool_state *state, size_t index)
{
    struct worker *worker = &state->workers[index];
    const struct pool_slot *slot = &state->slots[index];

    if (worker->heartbeat != slot->heartbeat || !slot->busy) {
        worker->heartbeat = slot->heartbeat;
        worker->heartbeat_time = clock_seconds();
    } else if (clock_seconds() - worker->heartbeat_time > state->pool->timeout_seconds) {
        worker->hung = true;
        kill(worker->pid, SIGKILL);
    }
}

bool pool_run(const struct pool *pool)
{
    AUTO_FREE struct worker *workers = calloc(pool->size, sizeof *workers);
    AUTO_FREE struct pollfd *pipes = calloc(pool->size, sizeof *pipes);
    struct pool_state state = {pool, shared_allocate(pool->size * sizeof *state.slots), workers,
                               pipes};

    state.failed = !state.slots || !workers || !pipes;
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; pipes && i < pool->size; i++)
        pipes[i].fd = -1;
    for (size_t i = 0; i < pool->size && !state.failed; i++)
        start_worker(&state, i);
    while (state.running) {
        poll(pipes, pool->size, POLL_MILLISECONDS);
        for (size_t i = 0; i < pool->size; i++)
            if (workers[i].pid && pipes[i].revents && !read_from_worker(&state, i))
                reap_worker(&state, i);
            else if (workers[i].pid)
                kill_worker_if_hung(&state, i);
        pool->show_progress(pool->context);
    }
    progress_clear();
    shared_free(state.slots, pool->size * sizeof *state.slots);
    return !state.failed;
}
