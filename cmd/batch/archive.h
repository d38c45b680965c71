/* The members of archives. libarchive knows the formats, but is given bytes that are decompressed
 * already: its own filters skip gzip's checksum, and take fewer kinds of stream. */
#pragma once

#include "cmd/batch/content.h"

#include <time.h>

/* Limits against archive bombs. What is inside the archives within an archive may be this much
 * larger than they are. */
enum {
    MAX_DEPTH = 4,
    FREE_EXPANSION = 256 << 20,
    MAX_EXPANSION_RATIO = 1000,
    LEAST_MEMBER_COST = 16 << 10,
};

struct members {
    struct content *content;
    int fd; /* the archive itself if it is a plain file, else -1 */
    _Atomic uint64_t *heartbeat;
    struct spill_file copy; /* of an archive that needs seeking, and is no plain file */
    uint64_t size, offset;  /* of the file or the copy; the size is 0 for a stream */
    uint8_t *block;

    struct archive *archive;
    struct archive_entry *entry;
    uint64_t index;       /* of the current member, counting every entry */
    bool has_read_failed; /* this pass over the member can go no further */
    bool needs_restart;
    struct inquest_error failure; /* of the whole archive */
    struct inquest_error damage;  /* of the current member, as far as it has been read */

    /* Its first bytes stay in memory, so that telling what it is costs no second pass. */
    uint8_t *head;
    uint64_t consumed, position;
};

enum member_kind { MEMBER_FILE, MEMBER_FOLDER, MEMBER_ENCRYPTED, MEMBER_LINK_OUT, MEMBER_OTHER };

/* Starts at the first entry of open content; `fd` is its file, or -1. If false, `failure` is set
 * unless the content is no archive or an empty one. */
bool members_open(struct members *members, struct content *content, int fd,
                  _Atomic uint64_t *heartbeat);
void members_close(struct members *members);

/* Moves forward to an entry. False at the end, with `failure` set if the archive is not sound. */
bool members_seek(struct members *members, uint64_t index);

const char *members_name(const struct members *members);
enum member_kind members_kind(const struct members *members);
/* As the archive states it; 0 if it does not. */
uint64_t members_size(const struct members *members);
/* 0 if the archive does not say. */
time_t members_modified(const struct members *members);
/* Copies an extended attribute of the current member, as fgetxattr() does. */
ssize_t members_attribute(const void *members, const char *name, char *value, size_t size);
/* Is every entry listed at the start, so that zeros in place of the rest break nothing? */
bool members_hide_zeroed_end(const struct members *members);
bool members_have_checksums(const struct members *members);
/* Its bytes end early, without an error, where `damage` is set. */
struct inquest_reader members_reader(struct members *members);
