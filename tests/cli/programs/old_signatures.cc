/* Crashes that the first release signed otherwise than this one does. fixtures/released holds its
 * reports of this program, so no line may move. -DEDITED moves them, as a later edit would. */
#include <glib.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef EDITED
#line 1000
#endif

#define APART __attribute__((noipa))

static int *volatile nothing;
static volatile int work;
static int faults[2];

APART int price(int *item)
{
    return item[1];
}
APART int weight(int *item)
{
    return item[2];
}

APART int put(int *slot, int value)
{
    return *slot = value;
}
APART int save_user(int *slot)
{
    return put(slot, 1);
}
APART int save_order(int *slot)
{
    return put(slot, 2);
}

[[noreturn]] APART void finish_log(void)
{
    fflush(stderr);
    abort();
}
[[noreturn]] APART void write_log(const char *why)
{
    fputs(why, stderr);
    finish_log();
}
[[noreturn]] APART void panic(const char *why)
{
    fputs("panic: ", stderr);
    write_log(why);
}
APART void load_index(int fails)
{
    if (fails)
        panic("bad index");
    work++;
}
APART void sync_journal(int fails)
{
    if (fails)
        panic("cannot sync");
    work++;
}

APART void load_theme(int fails)
{
    if (fails)
        g_error("no theme");
    work++;
}
APART void save_state(int fails)
{
    if (fails)
        g_error("no state");
    work++;
}
APART void open_window(int fails)
{
    if (fails)
        g_error("no window");
    work++;
}

APART void check_size(int size)
{
    g_assert(size > 0);
    g_assert(size < 100);
}

static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}
static void wake_reporter(int number)
{
    write(faults[1], &number, sizeof number);
    for (;;)
        pause();
}

static void *reporter(void *unused)
{
    int number;
    read(faults[0], &number, sizeof number);
    usleep(20000);
    abort();
}

#define IS(name) (strcmp(argv[1], name) == 0)

int main(int argc, char **argv)
{
    pthread_t thread;

    if (IS("raised"))
        signal(SIGSEGV, raise_again);
    if (IS("reported-price") || IS("reported-weight")) {
        pipe(faults);
        pthread_create(&thread, NULL, reporter, NULL);
        signal(SIGSEGV, wake_reporter);
    }
    if (IS("price") || IS("reported-price"))
        work += price(nothing);
    if (IS("raised") || IS("reported-weight"))
        work += weight(nothing);
    if (IS("user"))
        work += save_user(nothing);
    if (IS("order"))
        work -= save_order(nothing);
    load_index(IS("index"));
    sync_journal(IS("journal"));
    load_theme(IS("theme"));
    save_state(IS("state"));
    open_window(IS("window"));
    check_size(IS("small") ? 0 : 100);
    return 0;
}
