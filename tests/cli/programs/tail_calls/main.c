/* Crashes at the end of the chain of tail calls that its argument names. */
#include "calls.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

volatile int count;
static volatile int yes = 1;
static void (*volatile pointer)(int *) = store;

/* clang-format off */
APART void store(int *slot) { *slot = 1; }
APART void one(int *slot) { count++; store(slot); }
APART static void helper(int *slot) { count += 2; one(slot); }
APART void three(int *slot) { count += 3; helper(slot); }
__attribute__((always_inline)) static inline void wrapper(int *slot) { count += 4; store(slot); }
APART void inlined(int *slot) { count += 5; wrapper(slot); }
APART void units(int *slot) { count += 6; in_other_unit(slot); }
APART void harmless(int *slot) { count += (int)(long)slot; }
APART void dead_ends(int *slot) { if (yes) store(slot); else if (count) close(count); else harmless(slot); }
APART void into_library(int *slot) { count += 7; library_entry(slot); }
APART void through_library(int *slot) { count += 8; middle_entry(slot); }
APART void into_libc(int *slot) { count += 9; free((void *)((long)slot + 16)); }
APART void two_lines(int *slot) { if (yes) { count += 10; store(slot); return; }
                                  count *= 3; store(slot + count); }
APART __attribute__((weak)) void overridden(int *slot) { count += 11; store(slot); }

APART void two_ways(int *slot) { if (yes) one(slot); else inlined(slot); }
APART void indirect(int *slot) { count += 12; pointer(slot); }
APART void maybe_indirect(int *slot) { if (yes) pointer(slot); else store(slot); }
APART void maybe_undescribed(int *slot) { if (yes) undescribed(slot); else store(slot); }
APART void pong(int *slot);
APART void ping(int *slot) { if (count++ > 4) store(slot); else pong(slot); }
APART void pong(int *slot) { count++; ping(slot); }
APART int descend(int *slot);
APART int bounce(int *slot) { count++; return descend(slot); }
APART int descend(int *slot) { if (count > 5000) store(slot); int got = bounce(slot); count--; return got; }

#define CASE(name) if (strcmp(argv[1], #name) == 0) { name(slot); count += __COUNTER__; }

int main(int argc, char **argv)
{
    int *volatile slot = NULL;

    CASE(store) CASE(one) CASE(three) CASE(inlined) CASE(units) CASE(dead_ends) CASE(into_library)
    CASE(through_library) CASE(library_caller) CASE(into_libc) CASE(two_lines) CASE(overridden) CASE(two_ways)
    CASE(indirect) CASE(maybe_indirect) CASE(maybe_undescribed) CASE(ping) CASE(descend)
    return argc;
}
