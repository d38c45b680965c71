/* The text of /proc/PID/maps. */
#pragma once

#include <elf.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct mapping {
    uint64_t start, end, offset, inode;
    uint32_t flags;      /* PF_R, PF_W and PF_X */
    char path[PATH_MAX]; /* empty unless it is of a file */
};

/* Reads one line and moves `*text`, which may be NULL, past it. False at the end. */
bool maps_next(const char **text, struct mapping *mapping);

/* Takes the kernel's " (deleted)" off a path, and says whether it was there. */
bool path_strip_deleted(char *path);
/* The kernel also calls deleted what never had a name: a memfd, huge pages, shared memory. */
bool path_is_deleted(const char *path);
