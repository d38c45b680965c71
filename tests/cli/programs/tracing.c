/* Holds ptrace, and uses it or not. Each way ends in a crash, or prints what came of the call. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static int *volatile nowhere;

static void crash(void)
{
    *nowhere = 1;
}

static void *sleep_on(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void be_busy(void)
{
    for (int i = 0; i < 6000; i++)
        getppid();
}

/* The child has two threads, which are let go together. */
static void attach_to_child(void)
{
    pthread_t thread;
    int ready[2];
    char byte;
    pid_t child = pipe(ready) == 0 ? fork() : -1;

    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pthread_create(&thread, NULL, sleep_on, NULL);
        close(ready[1]);
        sleep_on(NULL);
    }
    close(ready[1]);
    if (child > 0 && read(ready[0], &byte, 1) == 0)
        printf("%ld\n", ptrace(PTRACE_SEIZE, child, NULL, NULL));
}

/* The child dies while its parent is its tracer. */
static void trace_child(void)
{
    int status;
    pid_t child = fork();

    if (child == 0 && ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
        crash();
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status))
        ptrace(PTRACE_CONT, child, NULL, (long)WSTOPSIG(status));
}

int main(int argc, char **argv)
{
    setbuf(stdout, NULL);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "busy") == 0)
            be_busy();
        else if (strcmp(argv[i], "attach") == 0)
            attach_to_child();
        else if (strcmp(argv[i], "trace") == 0)
            trace_child();
        else
            crash();
    }
    return 0;
}
