#include "cmd/analyze/stopped_threads.h"

#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/base/table.h"
#include "lib/process/proc.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum { PAUSE_MICROSECONDS = 50 };

const char ptrace_advice[] =
    "in a container, allow it with --cap-add=SYS_PTRACE or a seccomp profile that permits ptrace; "
    "elsewhere see kernel.yama.ptrace_scope, and check that nothing else traces the process";

struct stop_attempt {
    struct stopped_threads *stopped;
    bool attach;
    struct table seen;
    pid_list stopping;
    int failure;
};

bool thread_has_exited(pid_t tid)
{
    char state = proc_status(tid).state;
    return !state || state == 'Z' || state == 'X';
}

/* Returns whether there was any thread that had not been seen. */
static bool interrupt_new_threads(struct stop_attempt *attempt)
{
    size_t known = attempt->seen.count;
    pid_list threads = {0};

    proc_threads(attempt->stopped->pid, &threads);
    ARRAY_FOR_EACH (thread, &threads) {
        pid_t tid = *thread;
        if (table_get(&attempt->seen, (uint64_t)tid) ||
            !table_put(&attempt->seen, (uint64_t)tid, attempt))
            continue;
        if ((!attempt->attach || ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0) &&
            ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0) {
            ARRAY_PUSH(&attempt->stopping, tid);
        } else {
            int failure = errno;
            attempt->failure = thread_has_exited(tid) ? attempt->failure : failure;
        }
    }
    free(threads.items);
    return attempt->seen.count > known;
}

/* The code of the thread's stop, or 0 if it is not stopped. waitpid() will still report it. */
static int peek_stop(pid_t tid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)tid, &info, WSTOPPED | WNOHANG | WNOWAIT | __WALL) == 0 &&
                   info.si_pid
               ? info.si_status
               : 0;
}

static void await_stops(struct stop_attempt *attempt, double deadline)
{
    ARRAY_FOR_EACH (tid, &attempt->stopping) {
        bool is_stopped, exited = false;
        while (!(is_stopped = peek_stop(*tid)) && !(exited = thread_has_exited(*tid)) &&
               clock_seconds() < deadline)
            usleep(PAUSE_MICROSECONDS);
        if (!is_stopped || !ARRAY_PUSH(&attempt->stopped->threads, *tid))
            attempt->stopped->missed += !exited;
    }
    attempt->stopping.count = 0;
}

/* Returns errno's value for a thread that could not be reached, or 0. */
static int stop_all_threads(struct stopped_threads *stopped, pid_t pid, pid_t stopped_tid,
                            bool attach)
{
    struct stop_attempt attempt = {stopped, attach};
    double deadline = clock_seconds() + STOP_TIMEOUT_SECONDS;

    *stopped = (struct stopped_threads){.pid = pid};
    if (stopped_tid && ARRAY_PUSH(&stopped->threads, stopped_tid))
        table_put(&attempt.seen, (uint64_t)stopped_tid, &attempt);
    /* A thread that is still running can start another. */
    while (interrupt_new_threads(&attempt))
        await_stops(&attempt, deadline);
    table_deinit(&attempt.seen);
    free(attempt.stopping.items);
    return attempt.failure;
}

void stopped_threads_from_tracee(struct stopped_threads *stopped, pid_t pid, pid_t stopped_tid)
{
    stop_all_threads(stopped, pid, stopped_tid, false);
}

bool stopped_threads_attach(struct stopped_threads *stopped, pid_t pid, struct inquest_error *error)
{
    pid_t process = proc_status(pid).tgid;

    *stopped = (struct stopped_threads){0};
    if (!process)
        return error_set(error, INQUEST_ERROR_SYSTEM, "there is no such process");
    errno = stop_all_threads(stopped, process, 0, true);
    return !errno || error_set(error, INQUEST_ERROR_SYSTEM,
                               "cannot trace it: %m; it must be your own, and %s", ptrace_advice);
}

void stopped_threads_detach(struct stopped_threads *stopped)
{
    ARRAY_FOR_EACH (tid, &stopped->threads) {
        /* One that stopped for a signal, rather than for an event or a system call, still gets
         * that signal. */
        int stop = peek_stop(*tid);
        ptrace(PTRACE_DETACH, *tid, NULL, (unsigned long)(stop >> 7 ? 0 : stop));
    }
    stopped_threads_deinit(stopped);
}

void stopped_threads_deinit(struct stopped_threads *stopped)
{
    free(stopped->threads.items);
    *stopped = (struct stopped_threads){0};
}
