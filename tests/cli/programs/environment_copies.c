/* Leaves copies of its environment where real programs do: in buffers on two stacks, in the
 * registers that string functions use, in a signal frame, and in a variable that it unsets. */
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static sem_t ready;

static void *hold_copy(void *unused)
{
    char header[200];

    snprintf(header, sizeof header, "Authorization: Bearer %s", getenv("TOKEN"));
    sem_post(&ready);
    for (;;)
        pause();
}

static void on_alarm(int signal)
{
    assert(!"connected to the database");
}

int main(void)
{
    char url[200], pin[16], innocent[] = "an ordinary string on the stack";
    pthread_t thread;

    snprintf(url, sizeof url, "%s-derived", getenv("SEED"));
    setenv("DERIVED_KEY", url, 1);
    dlopen("libplugin.so", RTLD_NOW);
    unsetenv("DERIVED_KEY");
    snprintf(url, sizeof url, "postgres://shop:%s@db/orders", getenv("DB_PASSWORD"));
    snprintf(pin, sizeof pin, "%s", getenv("PIN"));
    sem_init(&ready, 0, 0);
    pthread_create(&thread, NULL, hold_copy, NULL);
    sem_wait(&ready);
    signal(SIGALRM, on_alarm);
    return !getenv("NEVER_SET") + raise(SIGALRM) + innocent[0];
}
