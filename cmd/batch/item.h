/* Reading one file, or one member of an archive, and telling the parent what came of it. */
#pragma once

#include "cmd/batch/archive.h"
#include "cmd/batch/batch.h"

struct worker {
    struct batch *batch;
    struct pool_slot *slot;
    struct assignment *assignment; /* its path is that of the item in hand */
    long first_peak_kib;
    bool failed;
    uint64_t passed_over; /* not yet told */
};

struct item {
    struct inquest_reader reader;
    const char *name;             /* without the archives that hold it */
    int fd;                       /* -1 for a member */
    const struct members *holder; /* NULL for a file */
    uint64_t file_digest;         /* of the file that it is, or is in */
    uint64_t place;               /* tells apart two members of one name; 0 for a file */
};

/* Sends a message about the path in hand. */
void worker_tell(struct worker *worker, enum message_kind kind, const char *text);

/* Takes a core, or stored reports and summaries. NOT_A_CORE if it is neither. */
bool item_take(struct worker *worker, const struct item *item, struct inquest_error *error);

/* For what was not taken, with `error` saying why, and is no archive that could be opened. True if
 * it cannot hold a core; else `error` is what to tell. */
bool item_is_innocent(const struct item *item, struct content *content,
                      const struct inquest_error *as_archive, struct inquest_error *error);
