/* Faults whose handlers leave the ending to someone else. Usage: handlers BUG HANDLER ENDING */
#include "process_status.h"

#include <assert.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *bug, *handler, *ending;
static int wake_up[2];
static pthread_t main_thread;
static int *volatile pointer;
static volatile double zero;
static volatile bool is_spinning;

static bool is(const char *text, const char *word)
{
    return strcmp(text, word) == 0;
}

static void on_signal(int number)
{
    if (is(handler, "return") || is(handler, "return-on-own-stack")) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    if (write(wake_up[1], &number, sizeof number) != sizeof number)
        _exit(1);
    while (is(handler, "spin"))
        is_spinning = true;
    for (;;)
        pause();
}

static void *report(void *unused)
{
    int number = 0;

    pthread_setname_np(pthread_self(), "reporter");
    if (is(bug, "none")) {
        while (!is_spinning)
            usleep(1000);
        signal(SIGSEGV, SIG_DFL);
        pthread_kill(main_thread, SIGSEGV);
    }
    if (read(wake_up[0], &number, sizeof number) != sizeof number)
        _exit(1);
    /* For the handler to reach its wait. */
    while (!is_spinning && !process_status_has("State:\tS"))
        usleep(1000);
    signal(number, SIG_DFL);
    signal(SIGABRT, SIG_DFL);
    assert(!is(ending, "assert"));
    if (is(ending, "raise"))
        raise(number);
    abort();
    return unused;
}

static int descend(int depth) /* NOLINT(misc-no-recursion) */
{
    volatile char room[200] = {1};

    return depth < 0 ? 0 : descend(depth + 1) + room[0];
}

static int misbehave(void)
{
    if (is(bug, "overflow"))
        return descend(0);
    if (is(bug, "float"))
        return feenableexcept(FE_DIVBYZERO) + (int)(1 / zero);
    if (is(bug, "harmless"))
        return raise(SIGUSR1);
    assert(!is(bug, "assert"));
    while (is(bug, "none"))
        is_spinning = true;
    if (is(bug, "protected"))
        pointer = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pointer[2];
}

int main(int count, char **words)
{
    static const int signals[] = {SIGSEGV, SIGFPE, SIGABRT, SIGUSR1};
    static char own_stack[64 << 10];
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    pthread_t reporter;

    if (count != 4 || pipe(wake_up) != 0)
        return 1;
    bug = words[1];
    handler = words[2];
    ending = words[3];
    main_thread = pthread_self();
    if (is(bug, "overflow") || is(handler, "return-on-own-stack"))
        sigaltstack(&(stack_t){own_stack, 0, sizeof own_stack}, NULL);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &action, NULL);
    pthread_create(&reporter, NULL, report, NULL);
    return misbehave();
}
