/* A library that is left by a jump, and so has no frame on the stack. */
#include "calls.h"

/* clang-format off */
APART void middle_entry(int *slot) { library_store(slot); }
#ifdef INTERPOSE
APART void library_entry(int *slot) { library_store(slot + 1); }
#endif
