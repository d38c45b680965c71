/* Makes the database's tables, or brings those of an older inquest up to date. */
#pragma once

#include "cmd/collector/database/database.h"

/* The version that migrations_apply() leads to. */
extern const int database_version;

/* `version` is 0 for an empty file. The caller begins and ends the transaction. */
void migrations_apply(struct database *database, int64_t version);
