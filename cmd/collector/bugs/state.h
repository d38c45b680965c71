/* The life of a bug: its state, its note, and the groups merged into it (schema.sql). A bug goes by
 * the number of its head. All of these run in the writer's transaction. */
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

void bug_set_state(struct database *database, int64_t bug, enum bug_state state);
/* The merged bug's own state and note are kept for when it is parted again. */
void bug_merge(struct database *database, int64_t bug, int64_t into);
void bug_part(struct database *database, int64_t group);

/* After a crash has been added. A new group that may be about to get names waits for them, since
 * they may show it to be a known bug. */
void bug_on_crash(struct database *database, int64_t occurrence, int64_t group, bool lacks_names);
/* For a crash that is queued for naming. Without names, another bug's crash can have the signature
 * of a known one. If names move it while that group's oldest report stays, and nothing has been
 * decided with it in view, it was only passing through. */
bool bug_is_only_passed_by(struct database *database, int64_t occurrence);
/* Before a crash moves to another group: what was decided of the one goes on to the other. One that
 * was passing counts as if it had arrived in the other. */
void bug_on_move(struct database *database, int64_t occurrence, int64_t from, int64_t to,
                 bool was_passing);
/* After crashes have been deleted. */
void bugs_on_deletion(struct database *database);
