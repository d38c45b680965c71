/* Overwrites what is left of deleted rows in the database's file, and empties its log.
 *
 * SQLite's secure_delete is not enough: it leaves the copies that rows left behind when they moved
 * between pages, and pages freed before it was on. VACUUM would stop intake for many times as long,
 * and need room for two more copies of the file. */
#pragma once

#include "cmd/collector/database/database.h"

/* On the writer's connection, outside a transaction. Does nothing unless a crash has been deleted
 * since the last time. It changes no byte that is in use, so a kill does no harm. */
bool wipe_deleted(struct database *database, struct inquest_error *error);
