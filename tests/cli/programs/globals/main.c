/* Globals of each kind. With other.c and library.c. */
#include <pthread.h>
#include <unistd.h>

struct settings {
    int retries;
    const char *host;
} settings = {1, "example.org"}, *in_force;

extern int library_level;
static volatile int limit = 10;
static const int answer = 42;
__thread int depth;
static pthread_barrier_t ready;

void change_other(void), change_library(int);

static void *work(void *unused)
{
    depth = 2;
    change_library(20);
    pthread_barrier_wait(&ready);
    pause();
    return unused;
}

int main(void)
{
    static volatile int calls;
    pthread_t thread;

    pthread_barrier_init(&ready, NULL, 2);
    pthread_create(&thread, NULL, work, NULL);
    pthread_barrier_wait(&ready);
    change_other();
    change_library(10);
    in_force = &settings;
    settings.retries = 3;
    depth = 1;
    calls = 7;
    limit += answer + library_level;
    __asm__ volatile("" : : "r"(&depth), "r"(&in_force) : "memory");
    __builtin_trap();
}
