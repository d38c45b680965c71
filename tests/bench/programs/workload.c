/* Crashes, or waits, in one of several shapes. Usage: workload MODE [N] */
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static pthread_barrier_t all_parked;
static int *volatile nowhere;
static volatile long sink;

static inline void store_result(int value)
{
    *nowhere = value;
}

KEEP static void finish_request(int value)
{
    store_result(value);
    sink++;
}

KEEP static void handle_request(int value)
{
    finish_request(value + 1);
    sink++;
}

KEEP static void descend_odd(long depth);

KEEP static void descend_even(long depth)
{
    if (depth > 0) {
        descend_odd(depth - 1);
    } else {
        pthread_barrier_wait(&all_parked);
        pause();
    }
    sink++;
}

KEEP static void descend_odd(long depth)
{
    descend_even(depth - 1);
    sink++;
}

static void *worker(void *depth)
{
    descend_even((long)depth);
    return NULL;
}

static void park_threads(long count)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 10);
    pthread_barrier_init(&all_parked, NULL, (unsigned)count + 1);
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, &attributes, worker, (void *)(20 + i % 21)) != 0)
            exit(2);
    }
    pthread_barrier_wait(&all_parked);
    usleep(200000);
}

/* Half the words are random, so that the core compresses about as a real heap does. */
static void fill_heap(long mebibytes)
{
    size_t words = (size_t)mebibytes << 17;
    uint64_t *heap = malloc(words * sizeof *heap), state = 88172645463325252u;

    if (!heap)
        exit(2);
    for (size_t i = 0; i < words; i++) {
        state ^= state << 13, state ^= state >> 7, state ^= state << 17;
        heap[i] = i % 2 ? state & 0xffffff : (uintptr_t)&heap[i & ~(size_t)63];
    }
    sink = (long)heap;
}

/* Each of the last `depth` libraries calls the next, and the very last aborts. */
static void call_through_libraries(const char *folder, long count, long depth)
{
    void (**links)(void *, int) = calloc((size_t)count + 1, sizeof *links);
    char path[4096];

    for (long i = 0; links && i < count; i++) {
        snprintf(path, sizeof path, "%s/link%ld.so", folder, i);
        void *library = dlopen(path, RTLD_NOW);
        if (!library || !(links[i] = dlsym(library, "pass_on")))
            exit(2);
    }
    links[count - depth](links + count - depth + 1, 0);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "small";
    long n = argc > 2 ? atol(argv[2]) : 0;

    if (strcmp(mode, "threads") == 0) {
        park_threads(n);
    } else if (strcmp(mode, "heap") == 0) {
        park_threads(8);
        fill_heap(n);
    } else if (strcmp(mode, "overflow") == 0) {
        descend_even(1L << 40);
    } else if (strcmp(mode, "libraries") == 0) {
        call_through_libraries(argv[4], n, atol(argv[3]));
    } else if (strcmp(mode, "wait") == 0) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        park_threads(n);
        puts("parked");
        fflush(stdout);
        return getchar() != EOF;
    }
    handle_request(argc);
    return 0;
}
