/* Carries a bug's state, note and merges along when one of its crashes moves to another group.
 * docs/bugs.md has the rules. These run in the writer's transaction. */
#pragma once

#include "cmd/collector/database/database.h"

/* For a crash that is queued for naming. Without names, it may have landed in the group of a
 * different bug. True if a move would show that: the group's oldest report is not being named, and
 * the crash arrived after the group's state was last set. */
bool crash_may_be_misgrouped(struct database *database, int64_t occurrence);

/* Call it before the crash moves from one group to the other. A crash that `was_misgrouped` takes
 * nothing along, and counts as if it had arrived in `to`. */
void bug_on_move(struct database *database, int64_t occurrence, int64_t from, int64_t to,
                 bool was_misgrouped);
