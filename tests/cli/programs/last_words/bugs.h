/* For programs with several bugs, of which the first argument names the one to run. */
#include <stdlib.h>
#include <string.h>

#define BUG(name) __attribute__((noinline)) void name(void)
#define RUN(name)                    \
    if (strcmp(argv[1], #name) == 0) \
    name()

static volatile int three = 3;
