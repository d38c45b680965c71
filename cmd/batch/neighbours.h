/* What a worker does with the members of an archive that are no cores, but are of use to its cores:
 * binaries, debug files and the records of crash collectors. */
#pragma once

#include "cmd/batch/item.h"

/* Keeps the current member if it is one of those. Its content must be at its start. */
void neighbours_keep(struct worker *worker, const struct item *item, struct content *content);

/* Gives the worker's session the binaries that its current archive has shown so far, and no other
 * archive's. Without `in_archive`, it has none. False if the session is lost. */
bool neighbours_use(struct worker *worker, bool in_archive);
