/* Processes that the kernel shows or ends in an unusual way. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *outlive(void *unused)
{
    char byte;

    /* The link goes as the first thread lets go of its memory. */
    while (readlink("/proc/self/exe", &byte, 1) > 0)
        usleep(1000);
    puts("running");
    fflush(stdout);
    exit(getchar() != EOF);
    return unused;
}

static void *spawn(void *command)
{
    if (fork() == 0)
        execl("/bin/sh", "sh", "-c", command, NULL);
    for (;;)
        pause();
}

/* Gives its own former id to the next process. */
static void *replace(void *command)
{
    FILE *last = fopen("/proc/sys/kernel/ns_last_pid", "w");

    if (last && fprintf(last, "%d", gettid() - 1) > 0 && fclose(last) == 0)
        execl("/bin/sh", "sh", "-c", command, NULL);
    exit(EXIT_FAILURE);
}

/* A process may send itself what only other hardware would raise. */
static void fault(char **words)
{
    siginfo_t info = {.si_signo = (int)strtol(words[0], NULL, 10),
                      .si_code = (int)strtol(words[1], NULL, 10)};

    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), info.si_signo, &info);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    pthread_t thread;

    /* Under Yama, only a parent could attach otherwise. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (strcmp(mode, "outlive") == 0 && pthread_create(&thread, NULL, outlive, NULL) == 0)
        pthread_exit(NULL);
    if (strcmp(mode, "spawn") == 0 && pthread_create(&thread, NULL, spawn, argv[2]) == 0)
        pthread_join(thread, NULL);
    if (strcmp(mode, "replace") == 0 && pthread_create(&thread, NULL, replace, argv[2]) == 0)
        pthread_join(thread, NULL);
    if (strcmp(mode, "fault") == 0)
        fault(argv + 2);
    if (strcmp(mode, "undumpable") == 0 && prctl(PR_SET_DUMPABLE, 0) == 0)
        abort();
    if (strcmp(mode, "quit") == 0)
        return raise(SIGQUIT);
    return EXIT_FAILURE;
}
