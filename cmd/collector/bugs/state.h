/* A bug's state, its note, and the groups that are merged into it (schema.sql). A bug is known by
 * the number of its "head": the group that the others are merged into, or else its only group. All
 * of these run in the writer's transaction. */
#pragma once

#include "cmd/collector/database/database.h"

enum bug_state { BUG_OPEN, BUG_FIXED, BUG_IGNORED, BUG_REGRESSED, BUG_STATES };
enum { MAX_NOTE = 4096 };

extern const char *const bug_state_names[BUG_STATES];

/* BUG_STATES if that is no state's name. */
enum bug_state bug_state_parse(const char *name);

/* SQL for the numbers of a bug's groups. */
#define GROUPS_OF(bug) "(SELECT " bug " UNION ALL SELECT number FROM groups WHERE head = " bug ")"

int64_t bug_of_group(struct database *database, int64_t group);

bool bug_is_fixed(struct database *database, int64_t bug);
void bug_set_state(struct database *database, int64_t bug, enum bug_state state);
/* The merged bug's own state and note are kept, in case the merge is undone. */
void bug_merge(struct database *database, int64_t bug, int64_t into);
void bug_unmerge(struct database *database, int64_t group);

/* Call it after a crash has been added. If a new group lacks names, its announcement is delayed,
 * since names may show it to be a known bug. */
void bug_on_crash(struct database *database, int64_t occurrence, int64_t group, bool lacks_names);
/* Queues the webhook's event for a new group, if there is a webhook. */
void bug_announce_as_new(struct database *database, int64_t group, int64_t seconds_to_wait);
