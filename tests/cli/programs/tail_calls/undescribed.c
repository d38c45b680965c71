/* Built without debug information. */
#include "calls.h"

/* clang-format off */
APART void undescribed(int *slot) { count -= 4; store(slot); }
