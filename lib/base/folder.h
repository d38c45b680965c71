/* Making and listing folders. */
#pragma once

#include "lib/base/cleanup.h"

#include <dirent.h>
#include <stdbool.h>
#include <sys/stat.h>

/* As mkdir -p, with access for the owner alone. */
bool make_private_folder(const char *path);

/* Is the open file or folder this user's, with no right to write for anyone else? Sets `status`. */
bool is_writable_only_by(int fd, uid_t user, struct stat *status);
/* -1 unless only this process's user can write there. */
int open_private_folder(const char *path);

#define AUTO_DIR CLEANUP(cleanup_dir)

static inline void cleanup_dir(DIR **listing)
{
    if (*listing)
        closedir(*listing);
}

/* As opendir(), with a path as for openat(). */
DIR *folder_open_at(int parent, const char *path);

/* The next name other than "." and "..". NULL at the end, or if `listing` is NULL. */
const char *folder_next(DIR *listing);
