#include "calls.h"

static volatile int calls;

/* clang-format off */
APART void library_store(int *slot) { *slot = 2; }
APART void library_entry(int *slot) { calls++; library_store(slot); }
APART void library_caller(int *slot) { library_entry(slot); calls++; }
