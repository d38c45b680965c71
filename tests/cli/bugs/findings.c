/* findings NAME...: has each of the bugs named, in turn, for a sanitizer to find. */
#include <assert.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUG __attribute__((noinline)) static void

static volatile int largest = INT_MAX, sink, counter;
static void *volatile kept;
static atomic_int turn;

BUG drop(int *block)
{
    free(block);
    sink = 0;
}

BUG make(size_t size)
{
    kept = malloc(size);
    sink = 0;
}

BUG use_after_free(void)
{
    make(sizeof(int));
    drop(kept);
    sink = *(int *)kept;
}

BUG overrun(void)
{
    make(4);
    memset(kept, 0, 5 + (size_t)counter);
    drop(kept);
}

BUG overruns(void)
{
    for (int i = 0; i < 100; i++)
        overrun();
}

BUG null(void)
{
    kept = NULL;
    sink = *(int *)kept;
}

BUG asserts(void)
{
    assert(largest < 0);
}

BUG hang(void)
{
    for (;;)
        pause();
}

BUG lose_name(void)
{
    for (int i = 0; i < 9; i++)
        kept = malloc(24);
    kept = NULL;
}

BUG lose_list(void)
{
    for (int i = 0; i < 9; i++) {
        void **head = malloc(64);
        make(16);
        *head = kept;
        kept = head;
    }
    kept = NULL;
}

BUG lose_rings(void)
{
    for (int i = 0; i < 9; i++) {
        void **first = malloc(32);
        kept = first;
        *first = calloc(1, 32);
        *(void **)*first = first;
    }
    kept = NULL;
}

BUG add(void)
{
    sink = largest + 2;
}

BUG shift(void)
{
    sink = 1 << (counter + 40);
}

BUG uninitialized(void)
{
    make(sizeof(int));
    if (*(int *)kept)
        sink = 1;
}

/* A relaxed atomic orders the two sides without hiding the race. */
BUG await_turn(int mine)
{
    while (atomic_load_explicit(&turn, memory_order_relaxed) != mine)
        usleep(100);
}

BUG deposit(void)
{
    counter = 1;
}

BUG withdraw(void)
{
    counter = 2;
}

static void *depositor(void *place)
{
    await_turn(place != NULL);
    deposit();
    atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed);
    await_turn(2);
    return NULL;
}

static void race_in_order(int own_turn)
{
    pthread_t other;

    pthread_create(&other, NULL, depositor, own_turn ? NULL : &other);
    await_turn(own_turn);
    withdraw();
    atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed);
    pthread_join(other, NULL);
}

BUG race(void)
{
    race_in_order(0);
}

BUG race_reversed(void)
{
    race_in_order(1);
}

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;

BUG lock_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
    pthread_mutex_lock(first);
    pthread_mutex_lock(second);
    pthread_mutex_unlock(second);
    pthread_mutex_unlock(first);
}

BUG lock_order(void)
{
    lock_both(&left, &right);
    lock_both(&right, &left);
    sink = 0;
}

static void *spin(void *unused)
{
    for (;; usleep(100))
        free(malloc(8));
    return unused;
}

BUG threads(void)
{
    pthread_t thread;

    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, spin, NULL);
}

int main(int count, char **words)
{
#define ENTRY(bug) \
    {              \
#bug, bug  \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } bugs[] = {
        ENTRY(use_after_free), ENTRY(overrun),       ENTRY(overruns),   ENTRY(null),
        ENTRY(asserts),        ENTRY(hang),          ENTRY(lose_name),  ENTRY(lose_list),
        ENTRY(lose_rings),     ENTRY(add),           ENTRY(shift),      ENTRY(uninitialized),
        ENTRY(race),           ENTRY(race_reversed), ENTRY(lock_order), ENTRY(threads),
        ENTRY(abort)};

    for (int word = 1; word < count; word++)
        for (size_t i = 0; i < sizeof bugs / sizeof *bugs; i++)
            if (strcmp(words[word], bugs[i].name) == 0)
                bugs[i].run();
    return 0;
}
