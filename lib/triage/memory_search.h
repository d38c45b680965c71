/* A search of the process's writable memory, for the rare evidence to which no pointer leads. */
#pragma once

#include "lib/triage/triage.h"

typedef void memory_match(const struct triage *triage, uint64_t address, void *context);

/* Calls `on_match` for each aligned number of `size` bytes, 4 or 8, that equals either of `values`.
 * Only the first GiB is read. */
void search_writable_memory(const struct triage *triage, const uint64_t values[2], size_t size,
                            memory_match *on_match, void *context);
