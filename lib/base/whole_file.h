/* A file that appears whole or not at all, whatever kills the writer and however full the disk. */
#pragma once

#include "lib/base/folder.h"

#include <stdbool.h>
#include <stdio.h>

struct whole_file {
    FILE *stream;
    char *path, *folder; /* NULL for a device or a pipe, which is written as it is */
    char *temporary;     /* its name until it is whole, if it needs one */
};

enum file_access { FILE_SHARED, FILE_PRIVATE };

/* These set errno on failure. */
bool whole_file_open(struct whole_file *file, const char *path, enum file_access access);
/* Returns once the file is on the disk, under its name. */
bool whole_file_commit(struct whole_file *file);
/* Discards what has not been committed. */
void whole_file_deinit(struct whole_file *file);
