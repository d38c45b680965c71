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
static const double PATIENCE = 2;

const char ptrace_advice[] =
    "in a container, allow it with --cap-add=SYS_PTRACE or a seccomp profile that permits ptrace; "
    "elsewhere see kernel.yama.ptrace_scope, and check that nothing else traces the process";

struct sweep {
    struct stopped_threads *held;
    bool attach;
    struct table seen;
    pid_list stopping;
    int failure;
};

static bool has_exited(pid_t tid)
{
    char state = proc_status(tid).state;
    return !state || state == 'Z' || state == 'X';
}

/* Returns whether there was any thread that had not been seen. */
static bool interrupt_new_threads(struct sweep *sweep)
{
    size_t known = sweep->seen.count;
    pid_list threads = {0};

    proc_threads(sweep->held->pid, &threads);
    ARRAY_FOR_EACH (thread, &threads) {
        pid_t tid = *thread;
        if (table_get(&sweep->seen, (uint64_t)tid) ||
            !table_put(&sweep->seen, (uint64_t)tid, sweep))
            continue;
        if ((!sweep->attach || ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0) &&
            ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0) {
            ARRAY_PUSH(&sweep->stopping, tid);
        } else {
            int failure = errno;
            sweep->failure = has_exited(tid) ? sweep->failure : failure;
        }
    }
    free(threads.items);
    return sweep->seen.count > known;
}

/* The code of the thread's stop, which stays to be reported; 0 if it is not stopped. */
static int peek_stop(pid_t tid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)tid, &info, WSTOPPED | WNOHANG | WNOWAIT | __WALL) == 0 &&
                   info.si_pid
               ? info.si_status
               : 0;
}

static void await_stops(struct sweep *sweep, double deadline)
{
    ARRAY_FOR_EACH (tid, &sweep->stopping) {
        bool stopped, exited = false;
        while (!(stopped = peek_stop(*tid)) && !(exited = has_exited(*tid)) &&
               clock_seconds() < deadline)
            usleep(PAUSE_MICROSECONDS);
        if (!stopped || !ARRAY_PUSH(&sweep->held->threads, *tid))
            sweep->held->missed += !exited;
    }
    sweep->stopping.count = 0;
}

/* Returns errno's value for a thread that could not be reached, or 0. */
static int stopped_threads_all(struct stopped_threads *held, pid_t pid, pid_t stopped, bool attach)
{
    struct sweep sweep = {held, attach};
    double deadline = clock_seconds() + PATIENCE;

    *held = (struct stopped_threads){.pid = pid};
    if (stopped && ARRAY_PUSH(&held->threads, stopped))
        table_put(&sweep.seen, (uint64_t)stopped, &sweep);
    /* A thread that is still running can start another. */
    while (interrupt_new_threads(&sweep))
        await_stops(&sweep, deadline);
    table_deinit(&sweep.seen);
    free(sweep.stopping.items);
    return sweep.failure;
}

void stopped_threads_from_tracee(struct stopped_threads *held, pid_t pid, pid_t stopped)
{
    stopped_threads_all(held, pid, stopped, false);
}

bool stopped_threads_attach(struct stopped_threads *held, pid_t pid, struct inquest_error *error)
{
    pid_t process = proc_status(pid).tgid;

    *held = (struct stopped_threads){0};
    if (!process)
        return error_set(error, INQUEST_ERROR_SYSTEM, "there is no such process");
    errno = stopped_threads_all(held, process, 0, true);
    return !errno || error_set(error, INQUEST_ERROR_SYSTEM,
                               "cannot trace it: %m; it must be your own, and %s", ptrace_advice);
}

void stopped_threads_detach(struct stopped_threads *held)
{
    ARRAY_FOR_EACH (tid, &held->threads) {
        /* One that stopped for a signal, rather than for an event or a system call, still gets
         * that signal. */
        int stop = peek_stop(*tid);
        ptrace(PTRACE_DETACH, *tid, NULL, (unsigned long)(stop >> 7 ? 0 : stop));
    }
    stopped_threads_deinit(held);
}

void stopped_threads_deinit(struct stopped_threads *held)
{
    free(held->threads.items);
    *held = (struct stopped_threads){0};
}
