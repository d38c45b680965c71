/* Says that it runs, waits for the end of its input, and then fails in the C library beneath a
 * function that the build names, with -DFUNCTION. Given "vanish" it deletes itself first; given
 * "now" it does not wait, and given "idle" it only waits, for ever. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int depth;

__attribute__((noinline)) int FUNCTION(int price)
{
    if (price)
        abort();
    return depth;
}

__attribute__((noinline)) int check_out(int price)
{
    return FUNCTION(price) + depth;
}

int main(int argc, char **argv)
{
    const char *mode = argv[argc - 1];

    if (strcmp(mode, "vanish") == 0)
        unlink(argv[0]);
    if (strcmp(mode, "idle") == 0)
        return pause();
    puts("running");
    fflush(stdout);
    if (strcmp(mode, "now") != 0)
        getchar();
    return check_out(argc) + depth;
}
