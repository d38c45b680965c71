/* A fault in a thread, a handler on an alternate stack, and an abort in a handler within that. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

static int *volatile nowhere;
static char alternate[1 << 17];

static void on_user_signal(int number)
{
    (void)number;
    abort();
}

static void on_fault(int number)
{
    (void)number;
    raise(SIGUSR1);
}

static void store(void)
{
    *nowhere = 1; /* in store */
}

static void *work(void *unused)
{
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
    store();
    return unused;
}

int main(void)
{
    pthread_t thread;

    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, NULL);
    signal(SIGUSR1, on_user_signal);
    pthread_create(&thread, NULL, work, NULL);
    return pthread_join(thread, NULL);
}
