/* Decides when a fixed bug has come back. Its "old versions" are those in which it had crashed when
 * it was marked as fixed, and those with lower numbers. A crash in any other version makes it
 * regressed. `bug` is as in state.h, and `occurrence` is a crash's number. All of these run in the
 * writer's transaction. */
#pragma once

#include "cmd/collector/database/database.h"

/* Makes the bug regressed, and announces that, if this crash shows a regression. */
void regression_check_crash(struct database *database, int64_t bug, int64_t occurrence);
/* The same, for a crash that has just moved to this fixed bug from the group `from`. */
void regression_check_moved_crash(struct database *database, int64_t bug, int64_t occurrence,
                                  int64_t from);
/* For a bug that has just been marked as fixed, or has gained a group: records its old versions,
 * and checks all of its crashes. This reads every crash in the database. */
void regression_check_all(struct database *database, int64_t bug, bool announces);
void regression_forget_old_versions(struct database *database, int64_t bug);

/* If this crash made the bug regress, makes the bug fixed again and returns true. */
bool regression_undo(struct database *database, int64_t bug, int64_t occurrence);
/* The same, and then checks the crashes that arrived after this one. */
void regression_undo_and_check_later(struct database *database, int64_t bug, int64_t occurrence);
/* After crashes have been deleted: undoes the regressions that only those crashes showed. */
void regression_on_deletion(struct database *database);
