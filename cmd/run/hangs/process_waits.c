#include "cmd/run/hangs/process_waits.h"

#include "cmd/run/hangs/process_files.h"
#include "cmd/run/tracees.h"
#include "lib/base/cleanup.h"
#include "lib/base/io.h"
#include "lib/base/text.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { MAX_THREADS = 128, MAX_FILES = 256, ID_IS_PIDFD = 3 };

enum call_kind { WAIT4, WAITID, SIGNAL, READ, POLL, SELECT, EPOLL, SLEEP, FUTEX };
enum { NONE = -1 };

/* The time-out is the argument at one of the two indices. */
static const struct call_form {
    long number;
    enum call_kind kind;
    int timeout_pointer, milliseconds;
} call_forms[] = {
    {SYS_wait4, WAIT4, NONE, NONE},
    {SYS_waitid, WAITID, NONE, NONE},
    {SYS_rt_sigsuspend, SIGNAL, NONE, NONE},
    {SYS_rt_sigtimedwait, SIGNAL, 2, NONE},
    {SYS_read, READ, NONE, NONE},
    {SYS_readv, READ, NONE, NONE},
    {SYS_ppoll, POLL, 2, NONE},
    {SYS_pselect6, SELECT, 4, NONE},
    {SYS_epoll_pwait, EPOLL, NONE, 3},
    {SYS_nanosleep, SLEEP, 0, NONE},
    {SYS_clock_nanosleep, SLEEP, 2, NONE},
    {SYS_futex, FUTEX, 3, NONE},
#ifdef SYS_epoll_pwait2
    {SYS_epoll_pwait2, EPOLL, 3, NONE},
#endif
#ifdef SYS_poll /* newer architectures have only the calls above */
    {SYS_poll, POLL, NONE, 2},
    {SYS_select, SELECT, 4, NONE},
    {SYS_epoll_wait, EPOLL, NONE, 3},
#endif
};

struct blocked_call thread_blocked_call(pid_t tid)
{
    char line[256] = "", *at = line;
    struct blocked_call call = {read_system_call(tid, line, sizeof line)};

    at += strcspn(at, " ");
    for (size_t i = 0; call.number >= 0 && i < LENGTH(call.arguments); i++)
        call.arguments[i] = strtoull(at, &at, 16);
    call.sp = strtoull(at, NULL, 16);
    return call;
}

uint64_t thread_transfer_count(pid_t tid)
{
    char name[32], line[64];
    uint64_t count = 0;

    snprintf(name, sizeof name, "task/%d/io", tid);
    AUTO_FILE FILE *file = proc_open(tid, name);
    while (file && fgets(line, sizeof line, file))
        if (text_starts_with(line + 1, "char:"))
            count += strtoull(line + strlen("rchar:"), NULL, 10);
    return count;
}

struct thread_wait {
    struct process_waits *waits;
    pid_t tid;
    bool is_main;
};

/* Calls `visit` for the number after `key` in each line of a descriptor's fdinfo. */
static void each_in_file_info(const struct thread_wait *wait, int fd, const char *key,
                              void (*visit)(const struct thread_wait *wait, int number))
{
    char line[256];

    snprintf(line, sizeof line, "fdinfo/%d", fd);
    AUTO_FILE FILE *file = proc_open(wait->tid, line);
    for (size_t i = 0; file && i < MAX_FILES && fgets(line, sizeof line, file); i++)
        if (text_starts_with(line, key))
            visit(wait, (int)strtol(line + strlen(key), NULL, 10));
}

static void add_child(const struct thread_wait *wait, int pid)
{
    if (pid > 0)
        ARRAY_PUSH(&wait->waits->targets, (struct wait_target){pid, 0, wait->is_main});
    else
        wait->waits->for_any_child = true;
}

static void add_file(const struct thread_wait *wait, int fd)
{
    char name[32], link[64] = "";

    snprintf(name, sizeof name, "fd/%d", fd);
    if (readlink(proc_path(wait->tid, name).text, link, sizeof link - 1) < 0 || *link == '/')
        return;
    if (inode_in_link(link, "pipe:["))
        ARRAY_PUSH(&wait->waits->targets,
                   (struct wait_target){0, inode_in_link(link, "pipe:["), wait->is_main});
    else if (strstr(link, "pidfd"))
        each_in_file_info(wait, fd, "Pid:", add_child);
    else if (strstr(link, "signalfd"))
        wait->waits->for_any_child = true;
}

static void add_file_set(const struct thread_wait *wait, enum call_kind kind,
                         const uint64_t *arguments)
{
    AUTO_CLOSE int memory = open(proc_path(wait->tid, "mem").text, O_RDONLY | O_CLOEXEC);
    struct pollfd polled[MAX_FILES];
    fd_set set = {0};

    if (kind == POLL) {
        size_t size =
            read_at(memory, polled, MIN(arguments[1], MAX_FILES) * sizeof *polled, arguments[0]);
        for (size_t i = 0; i < size / sizeof *polled; i++)
            if (polled[i].events & POLLIN)
                add_file(wait, polled[i].fd);
    } else if (arguments[1]) {
        read_at(memory, &set, sizeof set, arguments[1]);
        for (int fd = 0; fd < MIN((int)arguments[0], MAX_FILES); fd++)
            if (FD_ISSET(fd, &set))
                add_file(wait, fd);
    }
}

static void add_thread(const struct thread_wait *wait, const struct proc_status *status)
{
    struct process_waits *waits = wait->waits;
    struct blocked_call call = thread_blocked_call(wait->tid);
    const uint64_t *arguments = call.arguments;
    const struct call_form *form = call_forms;

    while (form < call_forms + LENGTH(call_forms) && form->number != call.number)
        form++;
    if (form == call_forms + LENGTH(call_forms)) {
        waits->main_is_busy |= wait->is_main;
        return;
    }
    waits->is_timed |= (form->timeout_pointer != NONE && arguments[form->timeout_pointer]) ||
                       (form->milliseconds != NONE && (int)arguments[form->milliseconds] >= 0);
    if (form->kind == SLEEP || (form->kind == SELECT && !arguments[0]) ||
        (form->kind == POLL && !arguments[1]))
        waits->main_sleeps |= wait->is_main;
    else if (form->kind == WAIT4)
        add_child(wait, (int)arguments[0]);
    else if (form->kind == WAITID && arguments[0] != ID_IS_PIDFD)
        add_child(wait, arguments[0] == P_PID ? (int)arguments[1] : 0);
    else if (form->kind == WAITID || form->kind == READ)
        add_file(wait, (int)arguments[form->kind == WAITID]);
    else if (form->kind == SIGNAL)
        waits->for_any_child |= wait->is_main;
    else if (form->kind == EPOLL)
        each_in_file_info(wait, (int)arguments[0], "tfd:", add_file);
    else if (form->kind != FUTEX)
        add_file_set(wait, form->kind, arguments);
    /* An event loop learns of its children through a handler. Go has one for every signal. */
    if (form->kind >= POLL && form->kind <= EPOLL && wait->is_main &&
        status->handled & signal_bit(SIGCHLD) && !(status->handled & signal_bit(SIGURG)))
        waits->for_any_child = true;
}

void process_waits_read(struct process_waits *waits, pid_t pid, const struct proc_status *status)
{
    pid_list threads = {0};

    *waits = (struct process_waits){.is_timed = status->handled & signal_bit(SIGALRM)};
    add_thread(&(struct thread_wait){waits, pid, true}, status);
    if (status->threads > 1 && !waits->main_is_busy)
        proc_threads(pid, &threads);
    for (size_t i = 0; i < MIN(threads.count, MAX_THREADS); i++)
        if (threads.items[i] != pid)
            add_thread(&(struct thread_wait){waits, threads.items[i]}, status);
    free(threads.items);
}

bool process_waits_for(const struct process_waits *waits, pid_t other, bool by_main_thread_only)
{
    if (!waits->targets.count)
        return false;
    inode_list pipes = process_writable_inodes(other, "pipe:[");
    pid_t own_pid = proc_status(other).own_tgid;
    bool is_found = false;

    ARRAY_FOR_EACH (target, &waits->targets)
        is_found |= (target->by_main_thread || !by_main_thread_only) &&
                    (target->pid ? target->pid == other || target->pid == own_pid
                                 : inode_list_has(&pipes, target->pipe));
    free(pipes.items);
    return is_found;
}
