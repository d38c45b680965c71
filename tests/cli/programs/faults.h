/* Above each bug stands what must be said of it:
 *
 *   // NAME: ACCESS | STEP <- STEP <- ... [| only on these architectures]
 *
 * A trail must be some of those steps, in that order, and must have each that has no "?" before it.
 * With a C library, the argument chooses the bug. Without, a bug is run as the entry point. */
#pragma once

#include <stddef.h>

#ifdef __clang__
#define APART __attribute__((noinline, used))
#else
#define APART __attribute__((noipa, used))
#endif

#ifdef __cplusplus
#define BUG(name) extern "C" APART void bug_##name(void)
#else
#define BUG(name) APART void bug_##name(void)
#endif

/* The same value, of which the optimiser knows nothing. */
#define OPAQUE(value)                                      \
    ({                                                     \
        __typeof__((value) + 0) opaque_ = (value);         \
        __asm__ volatile("" : "+r"(opaque_) : : "memory"); \
        opaque_;                                           \
    })

static volatile long result;

#if __STDC_HOSTED__
#include <stdlib.h>

/* The argument is the bug's distance from main, which needs no table of them. */
int main(int count, char **words)
{
    ((void (*)(void))((char *)main + atol(words[count - 1])))();
    return 0;
}
#endif
