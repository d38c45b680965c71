/* Inflates a large section, but keeps only the units that are wanted and the head of each other
 * one, since libdw reads every header on its way. A unit that is wanted too late is inflated again,
 * from the nearest of the points at which the decompressor's state was saved. */
#pragma once

#include "lib/elf/inflation.h"

/* A unit's header and, with few exceptions, its root DIE. */
enum { UNIT_HEAD_SIZE = 1024 };

/* Takes over an inflation that has not started, if the section is worth it and its codec can be
 * restarted. If not, or when out of memory, the result is NULL and the inflation is as it was. */
struct unit_sieve *unit_sieve_create(struct inflation *inflation, struct arena *arena);

/* Keeps the unit that starts here, unless it has been passed. Another thread may be inflating. */
void unit_sieve_want(struct unit_sieve *sieve, uint64_t offset);

/* As inflation_reach(), for a range within the section. */
bool unit_sieve_reach(struct unit_sieve *sieve, size_t start, size_t end);
