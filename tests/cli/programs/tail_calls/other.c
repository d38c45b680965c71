#include "calls.h"

/* clang-format off */
/* main.c has a function of this name too. */
APART static void helper(int *slot) { count -= 1; store(slot); }
APART void in_other_unit(int *slot) { count -= 2; helper(slot); }
APART void overridden(int *slot) { count -= 3; in_other_unit(slot); }
