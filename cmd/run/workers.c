#include "cmd/run/workers.h"

#include "cmd/isolate/worker_pool.h"
#include "cmd/run/worker.h"
#include "lib/base/clock.h"
#include "report/json_read.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { MIN_ANALYSING = 4, MAX_ANALYSING = 16 };

/* Source files and split DWARF cannot be kept open, since only the analysis learns their names. A
 * test may remove them once its program has ended, so a quick analysis is waited for. */
static const double LINGER_SECONDS = 0.2;

static json_object *failed_answer(const char *name, const char *error)
{
    json_object *answer = json_object_new_object();

    json_set_text(answer, "name", name);
    json_set_text(answer, "error", error);
    return answer;
}

/* Takes over the answer and the capture's facts. */
static void take_answer(struct workers *workers, struct capture capture, json_object *answer)
{
    struct outcome outcome = {capture, answer};

    if (capture_is_of_hang(&capture) && ARRAY_PUSH(&workers->hangs, outcome))
        return;
    outcome_publish(&outcome, workers->results);
    outcome_deinit(&outcome);
}

static void stop_fetching(const struct worker *worker)
{
    kill(-worker->pid, SIGNAL_STOP_FETCHING);
}

/* Only the tracer can read registers, so it opens the process. There is a session for each, since
 * the command may have rebuilt a program since the last. */
static bool fork_worker(struct workers *workers, struct worker *worker,
                        const struct stopped_threads *stopped, struct inquest_error *error)
{
    AUTO_PROCESS struct inquest_process *process = inquest_open_stopped(
        workers->analysis->session, stopped->pid, stopped->threads.items, stopped->threads.count,
        worker->capture.reason == CAPTURE_CRASH, error);
    int ends[2] = {-1, -1};

    if (!process)
        return false;
    worker->pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (worker->pid == 0) {
        close(ends[0]);
        worker_main(&(struct worker_input){workers->analysis, workers->results, &worker->capture,
                                           stopped, process, ends[1]});
    }
    snprintf(error->message, sizeof error->message, "cannot start a process: %m");
    worker->socket = ends[0];
    cleanup_close(&ends[1]);
    if (worker->pid < 0)
        cleanup_close(&ends[0]);
    else
        setpgid(worker->pid, worker->pid);
    return worker->pid > 0;
}

bool workers_start(struct workers *workers, const struct capture *capture,
                   const struct stopped_threads *stopped)
{
    struct inquest_error error = {.message = "its files cannot be looked for"};
    struct worker worker = {WORKER_READING, .capture = *capture, .lets_go_at = INFINITY};

    if (workers->count == MAX_WORKERS) {
        /* A process is being kept waiting now. */
        for (size_t i = 0; i < workers->count; i++)
            if (workers->list[i].state == WORKER_ANALYSING)
                stop_fetching(&workers->list[i]);
        return false;
    }
    json_object_get(capture->facts);
    proc_name(capture->pid, worker.name);
    if (analysis_start(workers->analysis) && fork_worker(workers, &worker, stopped, &error)) {
        workers->list[workers->count++] = worker;
        if (workers->is_hurried)
            stop_fetching(&worker);
    } else {
        take_answer(workers, *capture, failed_answer(worker.name, error.message));
    }
    analysis_stop(workers->analysis);
    return true;
}

double workers_need_until(const struct workers *workers, const struct capture *capture)
{
    for (size_t i = 0; i < workers->count; i++)
        if (workers->list[i].capture.facts == capture->facts)
            return workers->list[i].lets_go_at;
    return 0;
}

size_t workers_to_poll(const struct workers *workers, struct pollfd polled[MAX_WORKERS])
{
    for (size_t i = 0; i < workers->count; i++)
        polled[i] = (struct pollfd){workers->list[i].socket, POLLIN};
    return workers->count;
}

/* Returns whether it has more to write. */
static bool receive(struct worker *worker)
{
    char block[16 << 10];
    ssize_t got;

    while ((got = recv(worker->socket, block, worker->state == WORKER_READING ? 1 : sizeof block,
                       MSG_DONTWAIT)) > 0) {
        if (worker->state == WORKER_READING)
            worker->state = WORKER_QUEUED;
        else if (!(worker->answer = worker->answer ?: printbuf_new()) ||
                 printbuf_memappend(worker->answer, block, (int)got) < 0)
            return false;
    }
    return got < 0 && (errno == EAGAIN || errno == EINTR);
}

static void end_worker(struct workers *workers, size_t index, const char *why)
{
    struct worker worker = workers->list[index];
    struct inquest_error error;
    json_object *answer =
        worker.answer ? json_parse(worker.answer->buf, (size_t)worker.answer->bpos, &error) : NULL;

    memmove(workers->list + index, workers->list + index + 1,
            (--workers->count - index) * sizeof worker);
    close(worker.socket);
    printbuf_free(worker.answer);
    /* The tracer's own waitpid() may have had it already. */
    TEMP_FAILURE_RETRY(waitpid(worker.pid, NULL, 0));
    /* Those in the queue would each wait as long again. */
    for (size_t i = 0; json_get_flag(answer, "fetch_timed_out") && i < workers->count; i++)
        if (workers->list[i].state != WORKER_ANALYSING)
            stop_fetching(&workers->list[i]);
    take_answer(workers, worker.capture, answer ?: failed_answer(worker.name, why));
}

static void fill_places(struct workers *workers)
{
    int places = (int)processor_count();

    places = MIN(MAX(places, MIN_ANALYSING), MAX_ANALYSING);
    for (size_t i = 0; i < workers->count; i++)
        places -= workers->list[i].state == WORKER_ANALYSING;
    for (struct worker *worker = workers->list; worker < workers->list + workers->count; worker++) {
        if (worker->state != WORKER_QUEUED)
            continue;
        bool has_place = places-- > 0 && send(worker->socket, "", 1, MSG_NOSIGNAL) == 1;
        if (has_place)
            worker->state = WORKER_ANALYSING;
        if (isinf(worker->lets_go_at))
            worker->lets_go_at = has_place && worker->capture.reason == CAPTURE_CRASH
                                     ? clock_seconds() + LINGER_SECONDS
                                     : 0;
    }
}

void workers_serve(struct workers *workers)
{
    for (size_t i = 0; i < workers->count;)
        if (receive(&workers->list[i]))
            i++;
        else
            end_worker(workers, i, "the analysis died");
    if (workers->count)
        fill_places(workers);
}

void workers_hurry(struct workers *workers)
{
    workers->is_hurried = true;
    for (size_t i = 0; i < workers->count; i++)
        stop_fetching(&workers->list[i]);
}

void workers_finish(struct workers *workers)
{
    while (workers->count) {
        kill(-workers->list[0].pid, SIGKILL);
        end_worker(workers, 0, "inquest was interrupted before it had made one");
    }
    outcomes_publish_hangs(workers->hangs.items, workers->hangs.count, workers->results);
    ARRAY_FOR_EACH (outcome, &workers->hangs)
        outcome_deinit(outcome);
    free(workers->hangs.items);
}
