/* Finds an argument in the registers in which a function has kept it across its calls. */
#pragma once

#include "lib/triage/triage.h"

/* The first argument of the frame's function, which passed it on in its first call: as operator new
 * does with a size. False too if the frame's call cannot be reached from `entry`. */
bool triage_kept_argument(const struct triage *triage, size_t caller, uint64_t entry,
                          uint64_t *value);
