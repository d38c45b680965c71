#include "cmd/host/tracer.h"

#include "cmd/host/reexecute.h"
#include "cmd/host/untraceable.h"
#include "lib/base/table.h"
#include "lib/process/proc.h"
#include "report/cleanup.h"
#include "report/terminal.h"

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

/* What a tracee is. The table wants pointers, so these are distinct addresses. */
static char A_PROCESS, A_THREAD, REPORTED, GONE;

static const int handled[] = {SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

struct tracer {
    const struct tracer_hooks *hooks;
    pid_t root;
    struct table tracees;
    struct sigaction old_actions[LENGTH(handled)];
};

static volatile sig_atomic_t command_pid, time_is_up;

static bool dumps_core(int number)
{
    return number == SIGQUIT || number == SIGILL || number == SIGTRAP || number == SIGABRT ||
           number == SIGBUS || number == SIGFPE || number == SIGSEGV || number == SIGXCPU ||
           number == SIGXFSZ || number == SIGSYS;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    int saved = errno;

    (void)context;
    if (number == SIGALRM)
        time_is_up = true;
    /* What comes from the terminal has gone to the whole process group already, but for a hang-up,
     * which goes to the session's leader alone. */
    else if (info->si_code != SI_KERNEL || (number == SIGHUP && getsid(0) == getpid()))
        kill(command_pid, number);
    errno = saved;
}

static void handle_signals(struct tracer *tracer, double timeout)
{
    /* It repeats, in case the first comes just before a wait begins. */
    struct itimerval timer = {
        {.tv_usec = 100000},
        {(time_t)timeout, (suseconds_t)((timeout - (double)(time_t)timeout) * 1e6)}};

    command_pid = tracer->root;
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < LENGTH(handled); i++)
        sigaction(handled[i],
                  &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO},
                  &tracer->old_actions[i]);
    setitimer(ITIMER_REAL, &timer, NULL);
}

static void restore_signals(const struct tracer *tracer)
{
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    for (size_t i = 0; i < LENGTH(handled); i++)
        sigaction(handled[i], &tracer->old_actions[i], NULL);
}

/* The child waits at a gate until it is traced. Returns -1 on failure. */
static pid_t launch(char *const *command)
{
    unsigned long options =
        PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
    int gate[2];
    char byte = 0;
    pid_t child = pipe2(gate, O_CLOEXEC) == 0 ? fork() : -1;

    if (child < 0) {
        complain("cannot start a process: %m");
        return -1;
    }
    close(gate[child == 0]);
    if (child == 0) {
        if (read(gate[0], &byte, 1) != 1)
            _exit(EXIT_FAILURE);
        execvp(command[0], command);
        int failure = errno;
        bool is_shell_line = failure == ENOENT && strchr(command[0], ' ');
        complain("cannot run %s: %m%s", command[0],
                 is_shell_line ? "; leave out the quotes, or put sh -c before them" : "");
        _exit(failure == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE);
    }
    bool traced = ptrace(PTRACE_SEIZE, child, NULL, options) == 0 && write(gate[1], &byte, 1) == 1;
    if (!traced)
        complain("the command was not run, because ptrace is refused (%m); %s", ptrace_advice);
    close(gate[1]);
    if (!traced)
        waitpid(child, NULL, 0);
    return traced ? child : -1;
}

static void mark(struct tracer *tracer, pid_t tid, char *state)
{
    table_put(&tracer->tracees, (uint64_t)tid, state);
}

static void catch_process(struct tracer *tracer, pid_t pid, pid_t crashed_thread)
{
    CLEANUP(halt_deinit) struct halt halt;

    halt_traced(&halt, pid, crashed_thread);
    mark(tracer, pid, &REPORTED);
    ARRAY_FOR_EACH (tid, &halt.threads)
        mark(tracer, *tid, &REPORTED);
    tracer->hooks->caught(tracer->hooks->context, &halt, crashed_thread);
}

static bool is_fault(pid_t tid)
{
    siginfo_t info;

    return ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 && info.si_code > 0 &&
           info.si_signo != SIGQUIT && info.si_signo != SIGXCPU;
}

/* Untraced, it meets the same fault again and dies of it. A trap would not come again. */
static void end_namespace_init(struct tracer *tracer, pid_t tid, int number)
{
    if (number == SIGTRAP || number == SIGSYS)
        kill(tid, SIGKILL);
    else if (ptrace(PTRACE_DETACH, tid, NULL, NULL) == 0)
        mark(tracer, tid, &GONE);
}

/* The kernel has already reset the handling of a fault that is blocked or ignored. */
static void on_delivery(struct tracer *tracer, pid_t tid, int number)
{
    if (!dumps_core(number) || table_get(&tracer->tracees, (uint64_t)tid) == &REPORTED)
        return;
    struct proc_status status = proc_status(tid);
    /* Process 1 of a namespace dies only of faults, and while it is traced not even of those. */
    bool is_init = status.own_tgid == 1;
    if (!status.tgid || status.handled & 1ull << (number - 1) || (is_init && !is_fault(tid)))
        return;
    catch_process(tracer, status.tgid, tid);
    if (is_init)
        end_namespace_init(tracer, tid, number);
}

/* False if the process is let go. */
static bool on_exec(struct tracer *tracer, pid_t pid)
{
    char program[PATH_MAX] = "";
    unsigned long former_tid;

    /* A thread takes its leader's id in execve, and no death tells of the end of its own. */
    if (ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former_tid) == 0 && (pid_t)former_tid != pid)
        mark(tracer, (pid_t)former_tid, &GONE);
    if (readlink(proc_path(pid, "exe").text, program, sizeof program - 1) < 0)
        snprintf(program, sizeof program, "process %d", pid);
    const char *reason = untraceable_reason(pid, program);
    if (!reason && tracer->hooks->skips(tracer->hooks->context, program))
        reason = "it matches --skip";
    if (!reason)
        return true;
    if (lost_privileges(pid) && !arrange_to_execute_again(pid))
        reason = "it was started beneath a tracer, and so without its privileges";
    ptrace(PTRACE_DETACH, pid, NULL, NULL);
    mark(tracer, pid, &GONE);
    tracer->hooks->let_go(tracer->hooks->context, program, reason);
    return false;
}

static void on_stop(struct tracer *tracer, pid_t tid, int status)
{
    const char *state = table_get(&tracer->tracees, (uint64_t)tid);
    int number = WSTOPSIG(status), event = status >> 16;

    if (!state || state == &GONE)
        mark(tracer, tid, tgkill(tid, tid, 0) == 0 ? &A_PROCESS : &A_THREAD);
    if (!event)
        on_delivery(tracer, tid, number);
    if (event == PTRACE_EVENT_STOP && number != SIGTRAP)
        ptrace(PTRACE_LISTEN, tid, NULL, NULL); /* job control has stopped it */
    else if (event != PTRACE_EVENT_EXEC || on_exec(tracer, tid))
        ptrace(PTRACE_CONT, tid, NULL, (unsigned long)(event ? 0 : number));
}

static void on_death(struct tracer *tracer, pid_t tid, int status)
{
    if (WIFSIGNALED(status) && dumps_core(WTERMSIG(status)) &&
        table_get(&tracer->tracees, (uint64_t)tid) == &A_PROCESS)
        tracer->hooks->missed(tracer->hooks->context, tid, WTERMSIG(status));
    mark(tracer, tid, &GONE);
}

/* A shell or a make that waits for a hung child is not itself what hangs. */
static bool only_waits_for_children(pid_t pid, struct proc_status status)
{
    AUTO_FILE FILE *file = proc_open(pid, "syscall");
    char line[32] = "";
    long number = file && fgets(line, sizeof line, file) ? strtol(line, NULL, 10) : -1;
    pid_list children = {0};

    /* dash and timeout wait for SIGCHLD instead. */
    if (number == SYS_rt_sigsuspend)
        proc_children(pid, &children);
    free(children.items);
    return status.threads == 1 && (number == SYS_wait4 || number == SYS_waitid || children.count);
}

/* Also those that were let go, as far as they are still beneath the command. */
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

static void end_hung(struct tracer *tracer)
{
    pid_list processes = {0};

    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    for (size_t i = 0; i < tracer->tracees.capacity; i++) {
        pid_t pid = (pid_t)tracer->tracees.slots[i].key;
        if (tracer->tracees.slots[i].value == &A_PROCESS && proc_status(pid).tracer == getpid())
            ARRAY_PUSH(&processes, pid);
    }
    ARRAY_SORT(&processes, compare_pids);
    ARRAY_FOR_EACH (pid, &processes) {
        struct proc_status status = proc_status(*pid);
        if ((status.state != 'Z' || status.threads > 1) && !only_waits_for_children(*pid, status))
            catch_process(tracer, *pid, 0);
    }
    kill_tree(tracer->root);
    ARRAY_FOR_EACH (pid, &processes)
        kill_tree(*pid);
    free(processes.items);
}

struct tracer_result tracer_run(char *const *command, double timeout,
                                const struct tracer_hooks *hooks)
{
    struct tracer tracer = {hooks, launch(command)};
    struct tracer_result result = {.started = tracer.root > 0, .exit_status = EXIT_FAILURE};
    int status;

    if (!result.started)
        return result;
    handle_signals(&tracer, timeout);
    for (pid_t tid = 0; !(result.timed_out = time_is_up);) {
        if ((tid = waitpid(-1, &status, __WALL)) < 0 && errno != EINTR)
            break;
        if (tid > 0)
            (WIFSTOPPED(status) ? on_stop : on_death)(&tracer, tid, status);
        if (tid == tracer.root && !WIFSTOPPED(status)) {
            result.exit_status =
                WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_BY_SIGNAL + WTERMSIG(status);
            break;
        }
    }
    if (result.timed_out)
        end_hung(&tracer);
    restore_signals(&tracer);
    table_deinit(&tracer.tracees);
    return result;
}
