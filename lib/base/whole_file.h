/* A file that appears whole or not at all, whatever kills the writer and however full the disk. */
#pragma once

#include "lib/base/folder.h"

#include <stdbool.h>
#include <stdio.h>

enum file_access {
    FILE_SHARED,
    FILE_PRIVATE,
    /* Private, and for a cache: it replaces whatever has its name, even a link or a pipe, and is
     * not synced, so a power cut may damage it. */
    FILE_DISPOSABLE,
};

struct whole_file {
    FILE *stream;
    char *path, *folder; /* NULL for a device or a pipe, which is written as it is */
    char *temporary;     /* its name until it is whole, if it needs one */
    enum file_access access;
};

/* These set errno on failure. */
bool whole_file_open(struct whole_file *file, const char *path, enum file_access access);
/* Returns once the file is on the disk, under its name. */
bool whole_file_commit(struct whole_file *file);
/* Discards what has not been committed. */
void whole_file_deinit(struct whole_file *file);

/* Opens, writes and commits. */
bool whole_file_write(const char *path, enum file_access access, const void *data, size_t size);

/* Deletes the temporary files that killed writers left in a folder, at least so long ago. */
void whole_file_sweep(const char *folder, unsigned seconds);
