/* Crashes with data in its variables. With "wait" it stays; with "spread" its texts lie far apart.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NOTES = 16, GAP = 16 << 10, WIDE_GAP = 6 << 20 };

struct account {
    int number;
    const char *password, *markup;
    char *notes[NOTES];
    struct {
        double low, high;
    } range;
};

static pthread_barrier_t ready;

static void *clerk(void *desk)
{
    pthread_barrier_wait(&ready);
    for (;;)
        pause();
    return desk;
}

static int post(struct account *account, int pc, int *total)
{
    int amount = 1;

    if (pc) {
        int amount = 2;
        *total += amount;
    }
    return amount + account->number;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    struct account account = {4711, "hunter2", "</b><script>\"&\033[2J\xff\n]]>`",
                              .range = {0.5, 2}};
    size_t gap = strcmp(mode, "spread") == 0 ? WIDE_GAP : GAP;
    char *heap = calloc(NOTES + 1, gap);
    pthread_t thread;

    /* Each lies before the last, so that a stream has always gone past it. */
    for (int i = 0; i < NOTES; i++)
        snprintf(account.notes[i] = heap + (NOTES - i) * gap, 16, "note %d", i);
    pthread_barrier_init(&ready, NULL, 2);
    for (int i = 0; i < 2; i++) {
        pthread_create(&thread, NULL, clerk, account.notes[i]);
        pthread_barrier_wait(&ready);
    }
    if (strcmp(mode, "wait") == 0 && write(STDOUT_FILENO, "ready\n", 6))
        pause();
    return post(&account, 9, NULL);
}
