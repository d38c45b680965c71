/* Which parts of a streamed core are worth keeping in memory, judged from its notes alone. */
#pragma once

#include "lib/input/stream.h"
#include "lib/process/snapshot.h"

/* A poor or empty plan costs time, and never changes a report. */
struct stream_plan keep_plan(const struct snapshot *snapshot, struct heap_hint hint);
void keep_plan_deinit(struct stream_plan *plan);
