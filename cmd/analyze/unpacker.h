/* Archives, for the commands that do not load libarchive: the program inquest-unpack opens them. */
#pragma once

#include "cmd/analyze/analysis.h"

/* Moves each --search that is no folder into the analysis's store. It says what went wrong itself.
 */
bool unpack_search_archives(struct analysis *analysis);

/* If the file is a zip of core-dump-handler's, returns a temporary file with its core, and sets
 * `description` to {"name": the core's, "records": the texts beside it, by name}. Else -1. */
int unpack_zipped_crash(const char *path, json_object **description);
