#include "cmd/run/hangs/stuck_thread.h"

#include "lib/base/array.h"
#include "lib/base/known_code.h"
#include "report/runtime_code.h"
#include "report/stacks.h"

#include <string.h>

enum { MAX_COMPARED_THREADS = 256, MAX_FRAMES = 256 };

/* These are all patterns for fnmatch(). */
static const char *const framework_files[] = {
    "*/_pytest/*", "*/pytest/*",          "*/bin/pytest*", "*/pluggy/*",   "*/xdist/*",
    "*/execnet/*", "*/pytest_timeout.py", "<string>",      "_testmain.go", NULL};
static const char *const framework_functions[] = {
    "testing::*", "testing.*", "Catch::*", "doctest::*", "test::*", "org.junit.*", NULL};

/* What a thread is doing if it has one of these inside the innermost function of its own. */
static const char *const joins[] = {"*pthread_*join*",
                                    "thrd_join",
                                    "std::*thread::join*",
                                    "std::*future*::*",
                                    "*Join*::join*",
                                    "std::thread::*scope*",
                                    "test::run_tests*",
                                    "test::console::*",
                                    "*_wait_for_tstate_lock",
                                    "Thread.join",
                                    "join",
                                    "Future.result",
                                    "result",
                                    "_shutdown",
                                    "java.lang.Thread.join*",
                                    "java.util.concurrent.*Future*.get*",
                                    "GOMP_parallel*",
                                    "testing.(\\*T).Run",
                                    "testing.(\\*T).Parallel",
                                    "testing.(\\*M).*",
                                    "testing.runTests*",
                                    NULL};
static const char *const locks[] = {"*pthread_mutex_lock*", "*pthread_rwlock_*lock*",
                                    "*utex::lock_contended*", "sync.(\\**Mutex).*ock*", NULL};
static const char *const waits_for_event[] = {"*pthread_cond_*wait*",
                                              "*sem_*wait*",
                                              "*epoll_*wait*",
                                              "*accept",
                                              "*accept4",
                                              "*poll",
                                              "*select",
                                              "*sigwait*",
                                              "*sigtimedwait",
                                              "*Condvar::wait*",
                                              NULL};
static const char *const worker_loop_files[] = {"*/xdist/remote.py", "*/execnet/*",
                                                "*/concurrent/futures/process.py", NULL};

/* From the least likely to be the stuck one to the most. */
enum rank {
    RANK_IDLE,
    RANK_JOINING,
    RANK_ONE_OF_A_POOL,
    RANK_WAITING_FOR_EVENT,
    RANK_BLOCKED,
    RANK_WORKING_IN_A_POOL,
    RANK_JOINED,
    RANK_MAIN,
    RANK_LOCKED_OUT,
    RANK_RUNNING,
    RANK_DEADLOCKED,
};

struct thread_summary {
    json_object *thread;
    const char *entry; /* its outermost function of the program's own */
    size_t own_count;
    uint64_t hash; /* of its pcs alone: idle threads differ in their variables */
    bool joins, locks, waits_for_event, waits_for_work, is_test;
};

static bool matches(const char *text, const char *const *patterns)
{
    return text && text_matches_any(text, patterns);
}

bool frame_is_test_code(const struct frame *frame)
{
    return (frame->runtime || frame_is_in_code(frame)) && !frame_is_runtime(frame) &&
           !matches(frame->file, framework_files) &&
           !matches(frame->function, framework_functions) &&
           !(frame->function && strcmp(frame->function, "_start") == 0);
}

static struct thread_summary summarize_thread(json_object *thread)
{
    struct thread_summary summary = {thread};
    bool is_in_pytest = false;

    FOR_EACH_FRAME (frame, thread) {
        if (frame.index == MAX_FRAMES)
            break;
        summary.hash = summary.hash * 1000003 + frame.pc.value;
        summary.is_test |= matches(frame.function, (const char *const[]){"testing.tRunner", NULL});
        if (frame_is_test_code(&frame)) {
            summary.entry = frame.function;
            summary.own_count++;
        } else if (!summary.own_count) {
            summary.joins |= matches(frame.function, joins);
            summary.locks |= matches(frame.function, locks);
            summary.waits_for_event |= matches(frame.function, waits_for_event);
            summary.waits_for_work |= !is_in_pytest && matches(frame.file, worker_loop_files);
            is_in_pytest |= matches(frame.file, (const char *const[]){"*/_pytest/*", NULL});
        }
    }
    return summary;
}

/* Threads that start in one function are a pool. Those with the fewest calls wait for work. */
static enum rank rank_among_others(const struct thread_summary *summary,
                                   const struct thread_summary *all, size_t count)
{
    bool has_twin = false;

    for (const struct thread_summary *other = all; other < all + count; other++) {
        if (other == summary || !other->entry || !summary->entry ||
            strcmp(other->entry, summary->entry) != 0)
            continue;
        if (other->waits_for_event && other->hash != summary->hash &&
            (other->own_count < summary->own_count || !summary->waits_for_event))
            return RANK_WORKING_IN_A_POOL;
        has_twin |= other->hash == summary->hash || other->own_count > summary->own_count;
    }
    return !summary->waits_for_event ? RANK_BLOCKED
           : has_twin                ? RANK_ONE_OF_A_POOL
                                     : RANK_WAITING_FOR_EVENT;
}

struct hung_process {
    json_object *report;
    const struct thread_activity *activities;
    size_t activity_count;
    struct thread_summary summaries[MAX_COMPARED_THREADS];
    size_t summary_count;
};

static const struct thread_activity *activity_of(const struct hung_process *process,
                                                 json_object *thread)
{
    int64_t tid = json_get_number(thread, "tid");

    for (size_t i = 0; i < process->activity_count; i++)
        if (process->activities[i].tid == tid)
            return &process->activities[i];
    return NULL;
}

static enum rank rank_thread(const struct hung_process *process,
                             const struct thread_summary *summary)
{
    json_object *waits = json_get(json_get(process->report, "crash"), "deadlock");
    const struct thread_activity *activity = activity_of(process, summary->thread);
    int64_t tid = json_get_number(summary->thread, "tid");

    JSON_FOR_EACH (wait, waits)
        if (json_get_number(wait, "tid") == tid)
            return RANK_DEADLOCKED;
    if (summary->waits_for_work || !summary->own_count)
        return RANK_IDLE;
    if (activity && activity->is_running)
        return RANK_RUNNING;
    if (summary->joins || (activity && activity->joined))
        return RANK_JOINING;
    if (summary->locks)
        return RANK_LOCKED_OUT;

    enum rank rank = rank_among_others(summary, process->summaries, process->summary_count);
    /* A main thread that waits for an event may be waiting for the pool to finish. */
    if (tid == json_get_number(json_get(process->report, "process"), "pid"))
        return summary->waits_for_event ? RANK_BLOCKED : RANK_MAIN;
    for (size_t i = 0; i < process->activity_count; i++)
        if (process->activities[i].joined == tid && rank != RANK_ONE_OF_A_POOL)
            return RANK_JOINED;
    return rank;
}

static bool goroutine_is_running(json_object *goroutine)
{
    return text_matches_any(json_get_text_or(goroutine, "state", ""),
                            (const char *const[]){"running", "runnable", "preempted", NULL});
}

/* A test's goroutine comes before those that it started, since they do not say whose they are. */
static json_object *find_goroutine(json_object *goroutines)
{
    json_object *best = NULL;
    int best_rank = 0;

    JSON_FOR_EACH (goroutine, goroutines) {
        struct thread_summary summary = summarize_thread(goroutine);
        int rank = !summary.own_count                ? 0
                   : summary.joins                   ? 1
                   : summary.is_test                 ? 5
                   : goroutine_is_running(goroutine) ? 4
                   : summary.locks                   ? 3
                                                     : 2;
        if (rank > best_rank)
            best = goroutine, best_rank = rank;
    }
    return best;
}

struct stuck_thread stuck_thread_find(json_object *report, const struct thread_activity *activities,
                                      size_t count)
{
    json_object *threads = json_get(report, "threads"),
                *best = find_goroutine(report_goroutines(report));
    struct hung_process process = {report, activities, count};
    int64_t pid = json_get_number(json_get(report, "process"), "pid");
    bool waits_for_work = false;
    int best_rank = -1;

    if (best)
        return (struct stuck_thread){best, NULL, goroutine_is_running(best)};
    JSON_FOR_EACH (thread, threads)
        if (thread_index < MAX_COMPARED_THREADS)
            process.summaries[process.summary_count++] = summarize_thread(thread);
    JSON_FOR_EACH (thread, threads) {
        struct thread_summary later = thread_index < MAX_COMPARED_THREADS
                                          ? (struct thread_summary){0}
                                          : summarize_thread(thread);
        const struct thread_summary *summary =
            later.thread ? &later : &process.summaries[thread_index];
        int rank = (int)rank_thread(&process, summary);
        int64_t tid = json_get_number(thread, "tid");
        waits_for_work |= summary->waits_for_work;
        /* Among equals, the main thread or else the oldest, so that each run picks the same. */
        if (rank > best_rank || (rank == best_rank && json_get_number(best, "tid") != pid &&
                                 (tid == pid || tid < json_get_number(best, "tid"))))
            best = thread, best_rank = rank;
    }
    const struct thread_activity *activity = activity_of(&process, best);
    return (struct stuck_thread){best, activity, activity && activity->is_running,
                                 best_rank == RANK_IDLE && waits_for_work};
}
