/* The files that a live process has mapped, kept open, so that they can be read after their paths
 * have been removed or given to others. */
#pragma once

#include "lib/elf/elf_file.h"

#include <sys/types.h>

struct pinned_file {
    struct pinned_file *next;
    const char *path;
    int fd;                  /* -1 if it could not be opened */
    struct file_stamp stamp; /* the original's, even once `fd` is a copy */
    bool awaits_copy;        /* whoever opens it for writing is kept waiting until then */
};

struct pinned_files {
    struct arena arena;
    struct pinned_file *first;
    /* The process is about to end, after which its programs may be overwritten in place. */
    bool copies_programs;
};

/* Pins the file of a mapping, while the process is stopped. NULL if it cannot be opened. */
const struct pinned_file *pinned_files_add(struct pinned_files *files, pid_t tid, const char *path,
                                           uint64_t start, uint64_t end);

/* Makes the copies that could wait until the process had been let go. */
void pinned_files_finish(struct pinned_files *files);

const struct pinned_file *pinned_files_find(const struct pinned_files *files, const char *path);

void pinned_files_deinit(struct pinned_files *files);
