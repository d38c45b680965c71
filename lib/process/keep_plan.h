/* Which parts of a streamed core are worth keeping in memory, judged from its notes alone. */
#pragma once

#include "lib/process/snapshot.h"

/* The caller frees the list. A poor or empty plan costs time, and never changes a report. */
struct extent *keep_plan(const struct snapshot *snapshot, size_t *count);
