/* systemd-coredump's entries in a journal, in order, from a position that outlasts a restart. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

struct journal {
    struct sd_journal *handle;
    int fd; /* readable when there may be new entries */
    /* {"cursor", "boots": {ID: {"monotonic", "realtime"}}}: the last entry that is finished with,
     * and each boot's */
    json_object *position;
    json_object *seen_boots; /* as they were at the start */
};

/* Where an entry is. */
struct journal_mark {
    char *cursor; /* to free */
    char boot_id[33];
    uint64_t monotonic, realtime;
};

/* A `folder` of NULL is this system's journal. `position` is an earlier journal's, or NULL. */
bool journal_open(struct journal *journal, const char *folder, json_object *position,
                  struct inquest_error *error);
void journal_deinit(struct journal *journal);

/* These move to an entry. 1 if there is one, 0 if not, -1 on failure. */
int journal_next(struct journal *journal, struct inquest_error *error);
int journal_seek(struct journal *journal, const char *cursor, struct inquest_error *error);

/* Of the current entry. False when out of memory. */
bool journal_mark(struct journal *journal, struct journal_mark *mark);
/* Moves `position` on to that entry. */
void journal_advance(struct journal *journal, const struct journal_mark *mark);

/* In how many seconds to look again even if `fd` is silent, as it is over NFS; or -1. */
int journal_timeout(struct journal *journal);

/* A field of the entry, until the next call on the journal. NULL with errno set on failure, which
 * is ENOENT if the entry has none. */
const void *journal_bytes(struct journal *journal, const char *field, size_t *size);
/* A copy to free, or NULL. */
char *journal_text(struct journal *journal, const char *field);
/* -1 if the entry has none, or it is no number. */
int64_t journal_number(struct journal *journal, const char *field);

/* The entry's, as 32 hex digits. */
void journal_boot_id(struct journal *journal, char id[33]);
uint64_t journal_microseconds(struct journal *journal);
