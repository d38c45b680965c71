/* Paths as text, with no look at any file system. */
#pragma once

#include "lib/base/arena.h"

/* `path` itself if that is absolute. NULL if `folder` is, or when out of memory. */
char *path_join(struct arena *arena, const char *folder, const char *path);

/* Removes, in place, doubled slashes, "." and each ".." that follows a name. Returns the path. */
char *path_simplify(char *path);

/* The length of a path up to and with its last slash. */
int folder_length(const char *path);
