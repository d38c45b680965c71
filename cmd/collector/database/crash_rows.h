/* A crash's row in the table `occurrences`. These run in the writer's transaction. */
#pragma once

#include "cmd/collector/database/database.h"
#include "cmd/collector/submission.h"

/* Returns its number. */
int64_t crash_row_add(struct database *database, const struct submission *new, int64_t group);

/* Updates the row from another report of the crash, or the same one read again. The host and time
 * are kept, since a re-symbolised report may have those of the machine that symbolised it. */
void crash_row_update(struct database *database, int64_t occurrence, const struct submission *new);
