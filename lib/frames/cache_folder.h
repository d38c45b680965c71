/* A private, bounded folder of files that can be lost at any time. Nothing here reports a failure:
 * the caller then works out what it wanted. */
#pragma once

#include "lib/base/arena.h"
#include "notes/bytes.h"

enum { CACHE_MAX_FILE_SIZE = 1 << 20 };

/* What was written under this name with this stamp; empty if anything else is there. */
struct bytes cache_read(const char *folder, const char *name, uint64_t stamp, struct arena *arena);

/* Replaces the file in one step. Of several writers at once, the last wins. */
void cache_write(const char *folder, const char *name, uint64_t stamp, struct bytes contents);

/* Deletes what has gone unused the longest, until the folder is within its bounds. */
void cache_trim(const char *folder);
