/* Keeps a folder within a size, so that whoever fills it pushes out only their own files. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct quota_file {
    char name[NAME_MAX + 1];
    /* From the widest to the narrowest, each ending in a dot: "USER.SIGNATURE.". May be empty. */
    char owners[72];
    uint64_t size;
    uint64_t time; /* in any unit; the lowest is the oldest */
    bool is_new;   /* room is being made for it, so it is never deleted */
};

struct folder_quota {
    uint64_t limit;
    uint64_t slack; /* freed as well, once the folder is over its limit */
    /* Gets each regular file with its name, size and time of modification, and may change all but
     * the name. False for a file that is neither counted nor deleted. */
    bool (*describe)(void *context, struct quota_file *file, const struct stat *status);
    /* Optional: deletes a file, in place of unlink(). False if the file is still there. */
    bool (*remove)(void *context, const struct quota_file *file);
    void *context;
    const struct quota_file *unwritten; /* optional: a file to count that is not there yet */
    uint64_t used;                      /* set to the size of what is left */
};

/* Deletes files from the open `folder` until the rest fit: always the oldest of the largest narrow
 * owner within the largest wide one. Deletes nothing and returns false with errno set if the folder
 * cannot be listed, or to EDQUOT if a new file would fit only at the cost of owners who use less.
 */
bool folder_quota_enforce(struct folder_quota *quota, int folder);
