/* One of a chain of libraries. Each is built with its own NUMBER, so that no two are alike. */
#include <stdlib.h>

#ifndef NUMBER
#define NUMBER 0
#endif

static volatile int total;

void pass_on(void *rest, int depth);

void pass_on(void *rest, int depth)
{
    void (**next)(void *, int) = rest;

    if (!*next)
        abort();
    (*next)(next + 1, depth + 1);
    total += NUMBER;
}
