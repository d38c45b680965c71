/* Deletes crashes from every table. wipe.h then erases their bytes from the file. */
#pragma once

#include "cmd/collector/database/database.h"
#include "report/rules.h"

/* The crash with that id, or else all of that host. Runs in the writer's transaction, and returns
 * how many there were. */
int64_t delete_crashes(struct database *database, const struct rules *rules, const char *id,
                       const char *host);
