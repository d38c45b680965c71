#include "cmd/isolate/guard.h"

#include "cmd/common/messages.h"
#include "cmd/common/out_of_memory.h"
#include "cmd/isolate/shared_memory.h"
#include "lib/base/array.h"
#include "lib/base/clock.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_RULED_OUT = 16,
    EXIT_FILE_TO_BLAME = 99,
    HANG_CPU_SECONDS = 20,
    SIGNAL_STACK_SIZE = 64 << 10,
    OPENED_SIZE = 256 << 10,
};

struct ruled_out {
    size_t count;
    char paths[MAX_RULED_OUT][PATH_MAX];
};

struct guard {
    bool forked;
    volatile sig_atomic_t parsing, reading_values, seconds_in_file;
    char parsed_path[PATH_MAX], values_module[PATH_MAX];
    struct ruled_out files, values; /* once `values` is full, no module's are read */
    struct timespec started;        /* of this attempt, by the clock that files are stamped by */
    size_t opened_size;
    char opened[OPENED_SIZE]; /* paths, one after another */
};

static struct guard *active_guard; /* for the signal handlers */

struct guard *guard_create(void)
{
    return shared_allocate(sizeof(struct guard));
}

void guard_destroy(struct guard *guard)
{
    active_guard = NULL;
    shared_free(guard, sizeof *guard);
}

static void set_path(char held[PATH_MAX], const char *path)
{
    if (path && strcmp(path, held) != 0)
        *stpncpy(held, path, PATH_MAX - 1) = '\0';
}

static bool is_ruled_out(const struct ruled_out *list, const char *path)
{
    for (size_t i = 0; i < list->count; i++)
        if (strncmp(list->paths[i], path, PATH_MAX - 1) == 0)
            return true;
    return false;
}

static bool has_suspect(const struct guard *guard)
{
    return guard && (guard->parsing || guard->reading_values);
}

void guard_blame(struct guard *guard, const char *path)
{
    set_path(guard->parsed_path, path);
    guard->parsing = path != NULL;
    if (!guard->reading_values)
        guard->seconds_in_file = 0;
}

static void record_opened(struct guard *guard, const char *path)
{
    size_t size = strnlen(path, PATH_MAX - 1) + 1;

    if (size > OPENED_SIZE - guard->opened_size)
        guard->opened_size = 0;
    *stpncpy(guard->opened + guard->opened_size, path, size - 1) = '\0';
    guard->opened_size += size;
}

/* A file that is overwritten while it is mapped faults wherever it is next read, parser or not. */
static void blame_changed_file(struct guard *guard)
{
    struct stat status;

    for (const char *path = guard->opened; path < guard->opened + guard->opened_size;
         path += strlen(path) + 1)
        if (stat(path, &status) == 0 && nanoseconds(status.st_ctim) >= nanoseconds(guard->started))
            guard_blame(guard, path);
}

/* Exits instead of dying of the signal: a core dump could start the crash hook on inquest. */
static void on_crash(int number)
{
    out_of_memory_check();
    if (active_guard && number == SIGBUS)
        blame_changed_file(active_guard);
    if (has_suspect(active_guard))
        _exit(EXIT_FILE_TO_BLAME);
    raise(number);
}

static void on_tick(int number)
{
    (void)number;
    if (has_suspect(active_guard) && ++active_guard->seconds_in_file > HANG_CPU_SECONDS)
        _exit(EXIT_FILE_TO_BLAME);
}

static void install_handlers(struct guard *guard)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
    static char stack[SIGNAL_STACK_SIZE];
    struct timeval interval = {.tv_sec = 1};

    active_guard = guard;
    guard->opened_size = 0;
    clock_gettime(CLOCK_REALTIME_COARSE, &guard->started);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* AddressSanitizer sets its own signal stack, and unmaps whichever is set at a thread's end. */
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < LENGTH(crashes); i++)
        sigaction(crashes[i],
                  &(struct sigaction){.sa_handler = on_crash,
                                      .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND)},
                  NULL);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){interval, interval}, NULL);
}

static _Noreturn void exit_like(int status)
{
    if (WIFEXITED(status))
        _exit(WEXITSTATUS(status));
    if (WTERMSIG(status) == SIGPIPE)
        raise(SIGPIPE);
    complain("the analysis died: %s%s", strsignal(WTERMSIG(status)),
             WTERMSIG(status) == SIGKILL ? ", perhaps because it was out of memory" : "");
    _exit(EXIT_FAILURE);
}

/* The kernel would start the child on another processor, which has to be woken and has cold caches,
 * or is busy, though this one is about to fall idle. */
static pid_t fork_on_this_processor(void)
{
    cpu_set_t allowed, here;

    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    bool is_held = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                   sched_setaffinity(0, sizeof here, &here) == 0;
    pid_t child = fork();
    if (is_held)
        sched_setaffinity(0, sizeof allowed, &allowed);
    return child;
}

/* Returns in a child, or in the parent if there can be no child. */
static void supervise(struct guard *guard)
{
    signal(SIGCHLD, SIG_DFL);
    for (;;) {
        pid_t child = fork_on_this_processor();
        int status = 0;
        if (child == 0)
            install_handlers(guard);
        if (child <= 0)
            return;
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
        if (!has_suspect(guard) || !WIFEXITED(status) || WEXITSTATUS(status) != EXIT_FILE_TO_BLAME)
            exit_like(status);
        struct ruled_out *list = guard->reading_values ? &guard->values : &guard->files;
        if (list->count == MAX_RULED_OUT) {
            complain("gave up after %d damaged files; the last was %s", MAX_RULED_OUT,
                     guard->parsed_path);
            _exit(EXIT_FAILURE);
        }
        memcpy(list->paths[list->count++],
               guard->reading_values ? guard->values_module : guard->parsed_path, PATH_MAX);
        guard->parsing = guard->reading_values = false;
    }
}

static void fork_once(struct guard *guard)
{
    if (!guard->forked) {
        guard->forked = true;
        supervise(guard);
    }
}

bool guard_allows(struct guard *guard, const char *path)
{
    fork_once(guard);
    if (is_ruled_out(&guard->files, path))
        return false;
    record_opened(guard, path);
    return true;
}

bool guard_allows_values(struct guard *guard, const char *module)
{
    fork_once(guard);
    set_path(guard->values_module, module);
    guard->seconds_in_file = 0;
    guard->reading_values =
        module && guard->values.count < MAX_RULED_OUT && !is_ruled_out(&guard->values, module);
    return guard->reading_values;
}
