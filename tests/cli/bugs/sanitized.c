/* sanitized NAME: has the bug named, for a sanitizer to find. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

static volatile int largest = INT_MAX, zero;

static inline __attribute__((always_inline)) char *allocate(void)
{
    return malloc(8); /* in allocate */
}

/* NOLINTNEXTLINE(misc-no-recursion) */
NOINLINE static char *make(int depth)
{
    char *volatile block = depth ? make(depth - 1) : allocate(); /* in make */
    return block;
}

NOINLINE static void drop(char *block)
{
    free(block); /* in drop */
    zero = 0;
}

int main(int count, char **words)
{
    int prices[4] = {0};
    char *volatile block = make(2);

    if (strcmp(words[1], "use-after-free") == 0) {
        drop(block);
        return *block;
    }
    if (strcmp(words[1], "add-overflow") == 0)
        return largest + count; /* in add */
    if (strcmp(words[1], "shift-out-of-bounds") == 0)
        return 1 << (count + 40); /* in shift */
    if (strcmp(words[1], "out-of-bounds") == 0)
        return prices[count + 7]; /* in out */
    if (strcmp(words[1], "divrem-overflow") == 0)
        return count / zero; /* in divrem */
    if (strcmp(words[1], "trap") == 0)
        __builtin_trap();
    zero = largest + count;
    abort();
}
