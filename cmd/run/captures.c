#include "cmd/run/captures.h"

#include "cmd/run/outcomes.h"
#include "cmd/run/tracees.h"
#include "cmd/run/workers.h"
#include "lib/base/clock.h"

#include <math.h>
#include <sys/param.h>
#include <sys/wait.h>

/* A first thread that exits before the others tells of it by no event. */
static const double RECHECK_SECONDS = 0.01;

struct held_thread {
    struct thread_stop stop;
    enum { THREAD_STOPPING, THREAD_STOPPED, THREAD_GONE } state;
};

struct hold {
    struct capture capture;
    struct arena arena;
    struct table by_tid;
    ARRAY(struct held_thread *) threads; /* the capture's own comes first */
    double stop_deadline;
    bool is_being_read;
};

static struct held_thread *find_thread(const struct captures *captures, pid_t tid)
{
    ARRAY_FOR_EACH (hold, &captures->holds) {
        struct held_thread *thread = table_get(&(*hold)->by_tid, (uint64_t)tid);
        if (thread && thread->state != THREAD_GONE)
            return thread;
    }
    return NULL;
}

bool captures_is_held(const struct captures *captures, pid_t tid)
{
    return find_thread(captures, tid);
}

bool captures_has_hang(const struct captures *captures)
{
    ARRAY_FOR_EACH (hold, &captures->holds)
        if (capture_is_of_hang(&(*hold)->capture))
            return true;
    return false;
}

bool captures_keep(struct captures *captures, struct thread_stop stop)
{
    struct held_thread *thread = find_thread(captures, stop.tid);

    if (thread)
        *thread =
            (struct held_thread){stop, WIFSTOPPED(stop.status) ? THREAD_STOPPED : THREAD_GONE};
    return thread;
}

static void mark_reported(struct tracees *tracees, const struct capture *capture, pid_t tid)
{
    if (capture->reason == CAPTURE_CRASH || capture->reason == CAPTURE_HANG)
        tracee_for(tracees, tid)->state = TRACEE_REPORTED;
}

/* Returns whether it is new to the hold. */
static bool add_thread(struct tracees *tracees, struct hold *hold, pid_t tid)
{
    struct held_thread *thread = table_get(&hold->by_tid, (uint64_t)tid)
                                     ? NULL
                                     : ARENA_NEW(&hold->arena, struct held_thread);

    if (!thread || !table_put(&hold->by_tid, (uint64_t)tid, thread) ||
        !ARRAY_PUSH(&hold->threads, thread))
        return false;
    thread->stop.tid = tid;
    /* This succeeds only for a thread that is stopped. Interrupting that would stop it once more.
     */
    if (ptrace(PTRACE_GETEVENTMSG, tid, NULL, &(unsigned long){0}) != 0 &&
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) != 0)
        thread->state = THREAD_GONE;
    else
        mark_reported(tracees, &hold->capture, tid);
    return true;
}

static bool add_new_threads(struct tracees *tracees, struct hold *hold)
{
    pid_list threads = {0};
    bool has_added = false;

    proc_threads(hold->capture.pid, &threads);
    ARRAY_FOR_EACH (tid, &threads)
        has_added |= add_thread(tracees, hold, *tid);
    free(threads.items);
    return has_added;
}

void capture_process(struct tracees *tracees, struct capture capture)
{
    struct hold *hold = NULL;

    if (!capture.facts)
        capture.facts = json_object_new_object();
    mark_reported(tracees, &capture, capture.pid);
    mark_reported(tracees, &capture, capture.tid ?: capture.pid);
    if (captures_is_held(&tracees->captures, capture.tid ?: capture.pid) ||
        !results_on_held(tracees->workers->results, &capture)) {
        json_object_put(capture.facts);
        return;
    }
    if (!(hold = calloc(1, sizeof *hold)) || !ARRAY_PUSH(&tracees->captures.holds, hold)) {
        results_add_failure(tracees->workers->results, capture.pid, NULL, "it failed",
                            "out of memory");
        json_object_put(capture.facts);
        return free(hold);
    }
    *hold = (struct hold){capture, .stop_deadline = clock_seconds() + STOP_TIMEOUT_SECONDS};
    add_thread(tracees, hold, capture.tid ?: capture.pid);
    add_new_threads(tracees, hold);
}

static bool has_stopped(struct tracees *tracees, struct hold *hold)
{
    bool has_all = true;

    ARRAY_FOR_EACH (thread, &hold->threads) {
        if ((*thread)->state == THREAD_STOPPING && has_all &&
            thread_has_exited((*thread)->stop.tid))
            (*thread)->state = THREAD_GONE;
        has_all &= (*thread)->state != THREAD_STOPPING;
    }
    /* A thread that was still running may have started another. */
    return (has_all && !add_new_threads(tracees, hold)) || clock_seconds() >= hold->stop_deadline;
}

static bool start_reading(struct tracees *tracees, struct hold *hold)
{
    CLEANUP(stopped_threads_deinit) struct stopped_threads stopped = {hold->capture.pid};

    ARRAY_FOR_EACH (thread, &hold->threads)
        if ((*thread)->state == THREAD_STOPPED)
            ARRAY_PUSH(&stopped.threads, (*thread)->stop.tid);
        else
            stopped.missed += (*thread)->state == THREAD_STOPPING;
    return workers_start(tracees->workers, &hold->capture, &stopped);
}

static void hold_destroy(struct hold *hold)
{
    json_object_put(hold->capture.facts);
    free(hold->threads.items);
    table_deinit(&hold->by_tid);
    arena_deinit(&hold->arena);
    free(hold);
}

double captures_advance(struct tracees *tracees)
{
    struct captures *captures = &tracees->captures;
    double next = INFINITY;
    size_t kept = 0;

    ARRAY_FOR_EACH (each, &captures->holds) {
        struct hold *hold = *each;
        hold->is_being_read =
            hold->is_being_read || (has_stopped(tracees, hold) && start_reading(tracees, hold));
        double until = hold->is_being_read ? workers_need_until(tracees->workers, &hold->capture)
                                           : clock_seconds() + RECHECK_SECONDS;
        if (!hold->is_being_read || until > clock_seconds()) {
            next = MIN(next, until);
            captures->holds.items[kept++] = hold;
            continue;
        }
        ARRAY_FOR_EACH (thread, &hold->threads)
            if ((*thread)->state == THREAD_STOPPED)
                ARRAY_PUSH(&captures->released, (*thread)->stop);
        hold_destroy(hold);
        next = 0;
    }
    captures->holds.count = kept;
    return next;
}

bool captures_take_released(struct captures *captures, struct thread_stop *stop)
{
    if (captures->taken == captures->released.count) {
        captures->taken = captures->released.count = 0;
        return false;
    }
    *stop = captures->released.items[captures->taken++];
    return true;
}

void captures_abandon(struct tracees *tracees)
{
    ARRAY_FOR_EACH (hold, &tracees->captures.holds)
        if (!(*hold)->is_being_read)
            results_add_failure(tracees->workers->results, (*hold)->capture.pid, NULL, "it failed",
                                "inquest was interrupted before it had read the process");
}

void captures_deinit(struct captures *captures)
{
    ARRAY_FOR_EACH (hold, &captures->holds)
        hold_destroy(*hold);
    free(captures->holds.items);
    free(captures->released.items);
}
