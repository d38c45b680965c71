/* Has threads, a signal frame, a loaded library and deep recursion for a slim core to keep, and
 * secrets in its environment and its data for it to leave out. */
#include "process_status.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DATA_SIZE = 256 << 10 };

static struct {
    char alternate_stack[64 << 10], gap[32 << 10], data[DATA_SIZE];
} statics;
static sem_t ready;

static void *park(void *unused)
{
    sem_post(&ready);
    for (;;)
        pause();
}

static void *finish(void *unused)
{
    return NULL;
}

static void on_alarm(int signal)
{
    abort();
}

static int recurse(int depth)
{
    return depth ? recurse(depth - 1) + 1 : raise(SIGALRM);
}

/* A byte at a time, so that no register or dead frame holds a copy. */
static void spell(volatile char *to, const char *reversed)
{
    for (size_t left = strlen(reversed); left--;)
        *to++ = reversed[left];
}

int main(void)
{
    static char value[32];
    pthread_t thread;

    unsetenv("UNSET");
    spell(value, "terces-tes");
    setenv("LATER", value, 1);
    memset(value, 0, sizeof value);
    spell(statics.data + DATA_SIZE / 2, "terces-atad");
    spell((char *)malloc(DATA_SIZE) + DATA_SIZE / 2, "terces-paeh");
    dlopen("libm.so.6", RTLD_NOW);

    sem_init(&ready, 0, 0);
    /* One is never joined, so it stays in the C library's list with no stack in use. */
    for (int i = 0; i < 4; i++)
        pthread_create(&thread, NULL, i == 1 ? finish : park, NULL);
    for (int i = 0; i < 3; i++)
        sem_wait(&ready);
    while (!process_status_has("Threads:\t4\n"))
        usleep(1000);
    sigaltstack(
        &(stack_t){.ss_sp = statics.alternate_stack, .ss_size = sizeof statics.alternate_stack},
        NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_ONSTACK}, NULL);
    return recurse(1500);
}
