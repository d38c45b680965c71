/* The members of tar and zip archives, read in place through libarchive. */
#pragma once

#include "lib/inquest.h"

struct members {
    const char *path;
    struct archive *archive;
    struct archive_entry *entry;
    uint64_t index; /* of the current member, counting every entry */
    /* Its first bytes stay in memory, so that telling what it is costs no second pass. */
    uint8_t *head;
    uint64_t consumed, position;
};

/* Starts at the first entry. False if the file is no archive. */
bool members_open(struct members *members, const char *path);
void members_close(struct members *members);

/* Moves forward to an entry. False at the end, with `error` set if that came early and else NULL.
 */
bool members_seek(struct members *members, uint64_t index, const char **error);

/* NULL for a folder. */
const char *members_name(const struct members *members);
struct inquest_reader members_reader(struct members *members);
