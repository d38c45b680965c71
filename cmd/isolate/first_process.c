#include "cmd/isolate/first_process.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void reap(pid_t command)
{
    int status;

    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
        if (ended == command)
            _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static _Noreturn void supervise(pid_t command, const sigset_t *signals)
{
    for (siginfo_t info;;) {
        int number = sigwaitinfo(signals, &info);
        if (number == SIGCHLD)
            reap(command);
        /* A terminal sends its keys' signals to the command too, but a hang-up only to us. */
        else if (number > 0 && (info.si_code != SI_KERNEL || number == SIGHUP))
            kill(command, number);
    }
}

void first_process_fork(void)
{
    sigset_t all, before;

    if (getpid() != 1)
        return;
    signal(SIGCHLD, SIG_DFL);
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    pid_t command = fork();
    if (command > 0)
        supervise(command, &all);
    /* Nothing could continue a command that Ctrl-Z had stopped. */
    signal(SIGTSTP, SIG_IGN);
    sigprocmask(SIG_SETMASK, &before, NULL);
}
