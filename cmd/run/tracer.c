#include "cmd/run/tracer.h"

#include "cmd/common/messages.h"
#include "cmd/run/detach_policy.h"
#include "cmd/run/sanitizer_exit.h"
#include "lib/base/cleanup.h"
#include "lib/process/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

enum { EXIT_NOT_RUNNABLE = 126, EXIT_NOT_FOUND = 127, EXIT_BY_SIGNAL = 128 };
enum { SYSTEM_CALL_STOP = SIGTRAP | 0x80 };

/* What is still there when the command ends may be about to exit, or to crash. */
static const double GRACE_SECONDS = 0.5;

static const int handled[] = {SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

struct tracer {
    const struct tracer_hooks *hooks;
    pid_t root;
    bool has_started;
    struct tracees tracees;
    struct sigaction old_actions[LENGTH(handled)];
};

static volatile sig_atomic_t command_pid, time_is_up;

bool signal_dumps_core(int number)
{
    return number == SIGQUIT || number == SIGILL || number == SIGTRAP || number == SIGABRT ||
           number == SIGBUS || number == SIGFPE || number == SIGSEGV || number == SIGXCPU ||
           number == SIGXFSZ || number == SIGSYS;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    int saved = errno;

    (void)context;
    if (number == SIGALRM || !command_pid)
        time_is_up = true;
    /* What comes from the terminal has gone to the whole process group already, but for a hang-up,
     * which goes to the session's leader alone. */
    else if (info->si_code != SI_KERNEL || (number == SIGHUP && getsid(0) == getpid()))
        kill(command_pid, number);
    errno = saved;
}

static void set_alarm(double seconds)
{
    /* The alarm repeats, in case the first comes just before a wait begins. */
    struct itimerval timer = {
        {.tv_usec = 100000},
        {(time_t)seconds, (suseconds_t)((seconds - (double)(time_t)seconds) * 1e6)}};

    time_is_up = false;
    setitimer(ITIMER_REAL, &timer, NULL);
}

static void handle_signals(struct tracer *tracer)
{
    command_pid = tracer->root;
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < LENGTH(handled); i++)
        sigaction(handled[i],
                  &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO},
                  &tracer->old_actions[i]);
}

static void restore_signals(const struct tracer *tracer)
{
    set_alarm(0);
    for (size_t i = 0; i < LENGTH(handled); i++)
        sigaction(handled[i], &tracer->old_actions[i], NULL);
}

/* The child waits on a pipe until it is traced. Returns -1 on failure. */
static pid_t launch(char *const *command)
{
    int start_pipe[2];
    char byte = 0;
    pid_t child = pipe2(start_pipe, O_CLOEXEC) == 0 ? fork() : -1;

    if (child < 0) {
        complain("cannot start a process: %m");
        return -1;
    }
    close(start_pipe[child == 0]);
    if (child == 0) {
        if (read(start_pipe[0], &byte, 1) != 1)
            _exit(EXIT_FAILURE);
        execvp(command[0], command);
        int failure = errno;
        bool is_shell_line = failure == ENOENT && strchr(command[0], ' ');
        /* What follows a space or "=" is an argument or a value, and may be a secret. */
        int shown = (int)strcspn(command[0], " =");
        complain("cannot run %.*s%s: %m%s", shown, command[0], command[0][shown] ? "..." : "",
                 is_shell_line ? "; leave out the quotes, or put sh -c before them" : "");
        _exit(failure == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE);
    }
    bool traced = ptrace(PTRACE_SEIZE, child, NULL, (unsigned long)TRACE_OPTIONS) == 0 &&
                  write(start_pipe[1], &byte, 1) == 1;
    if (!traced)
        complain("the command was not run, because ptrace is refused (%m); %s", ptrace_advice);
    close(start_pipe[1]);
    if (!traced)
        waitpid(child, NULL, 0);
    return traced ? child : -1;
}

static bool is_fault(pid_t tid)
{
    siginfo_t info;

    return ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 && info.si_code > 0 &&
           info.si_signo != SIGQUIT && info.si_signo != SIGXCPU;
}

/* Once detached, process 1 meets the same fault again and dies of it. A trap would not come again.
 */
static void end_namespace_init(struct tracer *tracer, pid_t tid, int number)
{
    if (number == SIGTRAP || number == SIGSYS)
        kill(tid, SIGKILL);
    else if (ptrace(PTRACE_DETACH, tid, NULL, NULL) == 0)
        tracee_for(&tracer->tracees, tid)->state = TRACEE_GONE;
}

/* The kernel has already reset the handling of a fault that is blocked or ignored. */
static void on_delivery(struct tracer *tracer, pid_t tid, int number)
{
    struct tracee *tracee = tracee_for(&tracer->tracees, tid);

    if (!signal_dumps_core(number) || tracee->state == TRACEE_REPORTED)
        return;
    struct proc_status status = proc_status(tid);
    /* Process 1 of a namespace dies only of faults, and while it is traced not even of those. */
    bool is_init = status.own_tgid == 1;
    if (!status.tgid || status.handled & 1ull << (number - 1) || (is_init && !is_fault(tid)))
        return;
    capture_process(&tracer->tracees, (struct capture){CAPTURE_CRASH, status.tgid, tid});
    if (is_init)
        end_namespace_init(tracer, tid, number);
}

static void on_exec(struct tracer *tracer, pid_t pid)
{
    unsigned long former_tid;

    tracer->has_started = true;
    /* A thread takes its leader's id in execve, and no death tells of the end of its own. */
    if (ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former_tid) == 0 && (pid_t)former_tid != pid)
        tracee_for(&tracer->tracees, (pid_t)former_tid)->state = TRACEE_GONE;
    tracer->hooks->executed(tracer->hooks->context, pid);
    detach_policy_on_exec(&tracer->tracees, pid);
}

static void on_stop(struct tracer *tracer, pid_t tid, int status)
{
    struct tracee *tracee = tracee_for(&tracer->tracees, tid);
    int number = WSTOPSIG(status), event = status >> 16;
    bool is_delivery = !event && number != SYSTEM_CALL_STOP;

    if (tracee->state == TRACEE_GONE) {
        *tracee = (struct tracee){tgkill(tid, tid, 0) == 0 ? TRACEE_PROCESS : TRACEE_THREAD};
        detach_policy_on_new_thread(&tracer->tracees, tid);
    }
    if (is_delivery && number == SIGTRAP && detach_policy_on_trap(&tracer->tracees, tid))
        is_delivery = false;
    else if (is_delivery)
        on_delivery(tracer, tid, number);
    else if (!event)
        detach_policy_on_system_call(&tracer->tracees, tid);
    else if (event == PTRACE_EVENT_EXEC)
        on_exec(tracer, tid);
    else if (event == PTRACE_EVENT_EXIT)
        sanitizer_exit_on_thread_exit(&tracer->tracees, tid);

    if (event == PTRACE_EVENT_STOP && number != SIGTRAP)
        ptrace(PTRACE_LISTEN, tid, NULL, NULL); /* job control has stopped it */
    else if (tracee->state != TRACEE_GONE)
        ptrace(tracee->call_stops ? PTRACE_SYSCALL : PTRACE_CONT, tid, NULL,
               (unsigned long)(is_delivery ? number : 0));
}

static void on_death(struct tracer *tracer, pid_t tid, int status)
{
    struct tracee *tracee = tracee_for(&tracer->tracees, tid);

    if (tracee->state == TRACEE_PROCESS && WIFSIGNALED(status) &&
        signal_dumps_core(WTERMSIG(status)))
        tracer->hooks->crash_without_report(tracer->hooks->context, tid, NULL, WTERMSIG(status),
                                            "the kernel ended it without a stop");
    tracee->state = TRACEE_GONE;
}

/* A shell or a make that waits for a hung child is not itself what hangs. */
static bool only_waits_for_children(pid_t pid, struct proc_status status)
{
    char line[32];
    long number = read_system_call(pid, line, sizeof line);
    pid_list children = {0};

    /* dash and timeout wait for SIGCHLD instead. */
    if (number == SYS_rt_sigsuspend)
        proc_children(pid, &children);
    free(children.items);
    return status.threads == 1 && (number == SYS_wait4 || number == SYS_waitid || children.count);
}

/* This reaches detached processes too, as far as they are still beneath the command. */
static void kill_tree(pid_t pid)
{
    pid_list children = {0};

    kill(pid, SIGSTOP);
    proc_children(pid, &children);
    ARRAY_FOR_EACH (child, &children)
        kill_tree(*child);
    kill(pid, SIGKILL);
    free(children.items);
}

static int compare_pids(const void *left, const void *right)
{
    return COMPARE(*(const pid_t *)left, *(const pid_t *)right);
}

static pid_list list_processes(const struct tracer *tracer)
{
    const struct table *table = &tracer->tracees.by_tid;
    pid_list processes = {0};

    for (size_t i = 0; i < table->capacity; i++) {
        const struct tracee *tracee = table->slots[i].value;
        pid_t pid = (pid_t)table->slots[i].key;
        if (tracee && tracee->state == TRACEE_PROCESS && proc_status(pid).tracer == getpid())
            ARRAY_PUSH(&processes, pid);
    }
    ARRAY_SORT(&processes, compare_pids);
    return processes;
}

static void report_and_kill_hung(struct tracer *tracer)
{
    pid_list processes = list_processes(tracer);

    set_alarm(0);
    ARRAY_FOR_EACH (pid, &processes) {
        struct proc_status status = proc_status(*pid);
        if ((status.state != 'Z' || status.threads > 1) && !only_waits_for_children(*pid, status))
            capture_process(&tracer->tracees, (struct capture){CAPTURE_HANG, *pid});
    }
    kill_tree(tracer->root);
    ARRAY_FOR_EACH (pid, &processes)
        kill_tree(*pid);
    free(processes.items);
}

/* Returns whether the command ended, rather than the time or the processes ran out. */
static bool follow(struct tracer *tracer, int which, int *status)
{
    while (!time_is_up) {
        pid_t tid = waitpid(-1, status, which);
        if (tid < 0 && errno != EINTR)
            break;
        if (tid > 0)
            (WIFSTOPPED(*status) ? on_stop : on_death)(tracer, tid, *status);
        if (tid == command_pid && !WIFSTOPPED(*status))
            return true;
    }
    return false;
}

static void follow_remaining_processes(struct tracer *tracer)
{
    char program[PATH_MAX];
    int status;

    command_pid = 0;
    set_alarm(GRACE_SECONDS);
    /* This waits for every tracee, but for no child that was inherited from a shell. */
    follow(tracer, (int)__WCLONE, &status);
    pid_list processes = list_processes(tracer);
    ARRAY_FOR_EACH (pid, &processes) {
        tracer->hooks->unwatched(tracer->hooks->context, program_of(*pid, program),
                                 UNWATCHED_AFTER_THE_END,
                                 "it was still running when the command had ended");
        detach_policy_on_outliving(&tracer->tracees, *pid);
    }
    free(processes.items);
}

struct tracer_result tracer_run(char *const *command, double timeout,
                                const struct tracer_hooks *hooks)
{
    struct tracer tracer = {hooks, launch(command), .tracees = {hooks}};
    struct tracer_result result = {.exit_status = EXIT_FAILURE};
    int status;

    if (tracer.root <= 0)
        return result;
    handle_signals(&tracer);
    set_alarm(timeout);
    if (follow(&tracer, __WALL, &status)) {
        result.exit_status =
            WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_BY_SIGNAL + WTERMSIG(status);
        follow_remaining_processes(&tracer);
    } else if ((result.timed_out = time_is_up)) {
        report_and_kill_hung(&tracer);
    }
    result.started = tracer.has_started;
    detach_policy_collect(&tracer.tracees);
    restore_signals(&tracer);
    tracees_deinit(&tracer.tracees);
    return result;
}
