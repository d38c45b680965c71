/* Leaves what an analysis needs where a stream will not have kept it. The stacks of its threads and
 * the loader's record of a library lie deep in a large heap, and each thread is in a signal handler
 * on another stack. With an argument, it crashes at the bottom of a very deep stack instead. */
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 12, SPACING = 5 << 20, MARGIN = 17 << 20, STACK_SIZE = 256 << 10, DEPTH = 600 };

static char alternate_stacks[THREADS][64 << 10];
static sem_t parked;
void *volatile kept;

static void park(int signal)
{
    sem_post(&parked);
    for (;;)
        pause();
}

static void *interrupted(void *alternate)
{
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof *alternate_stacks}, NULL);
    raise(SIGALRM);
    return NULL;
}

static void *descend(void *depth)
{
    volatile char frame[64 << 10];

    frame[0] = 1;
    if (!depth)
        abort();
    return (char *)descend((char *)depth - 1) + frame[0];
}

static void start(void *(*function)(void *), void *argument, char *stack, size_t size)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, size);
    pthread_create(&thread, &attributes, function, argument);
    sem_wait(&parked);
}

int main(int argc, char **argv)
{
    mallopt(M_MMAP_MAX, 0);
    sem_init(&parked, 0, 0);
    char *stacks = (char *)malloc(MARGIN + THREADS * SPACING) + MARGIN;
    if (argc > 1)
        start(descend, (void *)DEPTH, stacks, THREADS * SPACING);
    dlopen("libm.so.6", RTLD_NOW);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = park, .sa_flags = SA_ONSTACK}, NULL);
    /* Low and high by turns, so that in either order a reader must go back often. */
    for (int i = 0; i < THREADS; i++)
        start(interrupted, alternate_stacks[i], stacks + (i % 2 ? THREADS - i : i) * SPACING,
              STACK_SIZE);
    kept = malloc(SPACING);
    abort();
}
