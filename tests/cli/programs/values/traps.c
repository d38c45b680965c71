/* Crashes, as its argument says, where a careless reader would show a stale value. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define KEEP(object) ({ __asm__ volatile("" : : "r"(&(object)) : "memory"); })

int *volatile nowhere;
volatile long sink;

APART long crash(void)
{
    return *nowhere + sink;
}

/* `given` is dead at the call, so that it is known only as an entry value. */
APART long target(long given)
{
    sink = given;
    return crash() + 1;
}

APART long jumps(long given)
{
    return target(given + 100);
}

APART long bounce(long given);

/* It is called with 5, and entered again with 4, by tail calls alone. */
APART long reentered(long given)
{
    sink = given;
    if (given == 5)
        return bounce(given);
    return crash() + 1;
}

APART long bounce(long given)
{
    sink = 0;
    return reentered(given - 1);
}

/* The stack runs out while its arguments are being stored. */
APART __attribute__((optimize("O0"))) long overflow(long depth)
{
    return overflow(depth + 1) + 1;
}

static pthread_barrier_t barrier;
static void (*in_library)(int, void (*)(void));

static void wait_then_crash(void)
{
    if (pthread_barrier_wait(&barrier))
        sink = crash();
    for (;;)
        pause();
}

APART static void *worker(void *argument)
{
    static __thread char first = 1;
    static __thread _Alignas(64) int own;
    int number = (int)(size_t)argument;

    own = 1000 + number;
    KEEP(own), KEEP(first), KEEP(number);
    in_library(2000 + number, wait_then_crash);
    return NULL;
}

static void call_back(int number, void (*then)(void))
{
    sink = number;
    then();
}

static void run_threads(const char *library)
{
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    in_library = library ? dlsym(dlopen(library, RTLD_NOW), "in_library") : call_back;
    pthread_barrier_init(&barrier, NULL, 3);
    pthread_create(&thread, &small, worker, (void *)1);
    pthread_create(&thread, &small, worker, (void *)2);
    worker((void *)0);
}

/* Its text lies far into a large heap, which a stream does not keep. */
APART static long far_text(void)
{
    enum { SIZE = 48 << 20 };
    char *heap = calloc(SIZE, 1);
    const char *late = strcpy(heap + SIZE / 8 * 6, "late"),
               *early = strcpy(heap + SIZE / 2, "early");

    KEEP(late), KEEP(early);
    return crash() + 1;
}

int main(int argc, char **argv)
{
    const char *how = argv[1];

    if (strcmp(how, "direct") == 0)
        sink = target(5);
    else if (strcmp(how, "tail") == 0)
        sink = jumps(5);
    else if (strcmp(how, "reentered") == 0)
        sink = reentered(5);
    else if (strcmp(how, "overflow") == 0)
        sink = overflow(0);
    else if (strcmp(how, "far") == 0)
        sink = far_text();
    else
        run_threads(argc > 2 ? argv[2] : NULL);
    return 1;
}
