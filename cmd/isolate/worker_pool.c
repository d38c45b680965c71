#include "cmd/isolate/worker_pool.h"

#include "cmd/common/messages.h"
#include "lib/base/cleanup.h"
#include "lib/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { POLL_MILLISECONDS = 250 };

struct worker {
    pid_t pid; /* 0 if there is none */
    uint64_t heartbeat;
    double heard;
    bool hung;
    /* The message that is arriving: first its size, then itself. */
    size_t size, received;
    char *message;
};

struct crew {
    const struct pool *pool;
    struct pool_slot *slots;
    struct worker *workers;
    struct pollfd *pipes;
    size_t running;
    bool failed;
};

void *shared_allocate(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void shared_free(void *memory, size_t size)
{
    if (memory)
        munmap(memory, size);
}

size_t processor_count(void)
{
    cpu_set_t allowed;
    return (size_t)(sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : sysconf(_SC_NPROCESSORS_ONLN));
}

static bool write_all(int fd, const char *data, size_t size)
{
    for (ssize_t put; size; data += put, size -= (size_t)put)
        if ((put = TEMP_FAILURE_RETRY(write(fd, data, size))) <= 0)
            return false;
    return true;
}

bool pool_send(struct pool_slot *slot, const struct iovec *parts, size_t count)
{
    size_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += parts[i].iov_len;
    bool sent = write_all(slot->fd, (char *)&size, sizeof size);
    for (size_t i = 0; i < count && sent; i++)
        sent = write_all(slot->fd, parts[i].iov_base, parts[i].iov_len);
    return sent;
}

static void hire(struct crew *crew, size_t index)
{
    struct pool_slot *slot = &crew->slots[index];
    int ends[2] = {-1, -1};

    slot->busy = slot->retiring = false;
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        slot->fd = ends[1];
        exit(crew->pool->work(crew->pool->context, slot) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    cleanup_close(&ends[1]);
    if (pid < 0) {
        complain("cannot start a worker: %m");
        cleanup_close(&ends[0]);
        crew->failed = true;
        return;
    }
    crew->workers[index] = (struct worker){.pid = pid, .heard = clock_seconds()};
    crew->pipes[index] = (struct pollfd){ends[0], POLLIN, 0};
    crew->running++;
}

static void replace(struct crew *crew, size_t index)
{
    struct worker *worker = &crew->workers[index];
    const struct pool_slot *slot = &crew->slots[index];
    int status = 0;

    close(take_fd(&crew->pipes[index].fd));
    TEMP_FAILURE_RETRY(waitpid(worker->pid, &status, 0));
    free(worker->message);
    bool hung = worker->hung;
    *worker = (struct worker){0};
    crew->running--;
    if (slot->busy)
        crew->pool->lose(crew->pool->context, slot,
                         hung ? "the analysis hung, and was stopped" : "the analysis died");
    else
        crew->failed |= status != 0;
    if (slot->busy || slot->retiring)
        hire(crew, index);
}

/* False at the end of the pipe. */
static bool listen_to(const struct crew *crew, size_t index)
{
    struct worker *worker = &crew->workers[index];
    char *into = worker->message ? worker->message : (char *)&worker->size;
    size_t wanted = worker->message ? worker->size : sizeof worker->size;
    ssize_t got = TEMP_FAILURE_RETRY(
        read(crew->pipes[index].fd, into + worker->received, wanted - worker->received));

    if (got <= 0)
        return false;
    worker->received += (size_t)got;
    if (worker->received < wanted)
        return true;
    worker->received = 0;
    if (!worker->message)
        return (worker->message = calloc(worker->size + 1, 1));
    crew->pool->receive(crew->pool->context, worker->message, worker->size);
    free(worker->message);
    worker->message = NULL;
    return true;
}

static void check_pulse(const struct crew *crew, size_t index)
{
    struct worker *worker = &crew->workers[index];
    const struct pool_slot *slot = &crew->slots[index];

    if (worker->heartbeat != slot->heartbeat || !slot->busy) {
        worker->heartbeat = slot->heartbeat;
        worker->heard = clock_seconds();
    } else if (clock_seconds() - worker->heard > crew->pool->patience) {
        worker->hung = true;
        kill(worker->pid, SIGKILL);
    }
}

bool pool_run(const struct pool *pool)
{
    AUTO_FREE struct worker *workers = calloc(pool->size, sizeof *workers);
    AUTO_FREE struct pollfd *pipes = calloc(pool->size, sizeof *pipes);
    struct crew crew = {pool, shared_allocate(pool->size * sizeof *crew.slots), workers, pipes};

    crew.failed = !crew.slots || !workers || !pipes;
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; pipes && i < pool->size; i++)
        pipes[i].fd = -1;
    for (size_t i = 0; i < pool->size && !crew.failed; i++)
        hire(&crew, i);
    while (crew.running) {
        poll(pipes, pool->size, POLL_MILLISECONDS);
        for (size_t i = 0; i < pool->size; i++)
            if (workers[i].pid && pipes[i].revents && !listen_to(&crew, i))
                replace(&crew, i);
            else if (workers[i].pid)
                check_pulse(&crew, i);
    }
    shared_free(crew.slots, pool->size * sizeof *crew.slots);
    return !crew.failed;
}
