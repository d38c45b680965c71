/* Reads one file, or one member of an archive, and sends the result to the parent. */
#pragma once

#include "cmd/batch/archive.h"
#include "cmd/batch/batch.h"

/* What a worker's session has of the batch's store. */
struct session_files {
    size_t archive, latest; /* that archive's binaries up to this number; 0 for none */
    bool were_sought;       /* the session has looked for files since it got them */
};

struct worker {
    struct batch *batch;
    struct pool_slot *slot;
    struct assignment *assignment; /* its path is that of the current item */
    long first_peak_kib;
    bool failed;
    struct session_files session_files;
    /* The current member is another shard's, or has been read before: what it is has been told. */
    bool is_quiet;
    uint64_t passed_over; /* files not yet counted by the parent */
};

struct item {
    struct inquest_reader reader;
    const char *name;              /* without the archives that hold it */
    int fd;                        /* -1 for a member */
    const struct members *archive; /* NULL for a file */
    uint64_t file_digest;          /* of the file that it is, or is in */
    uint64_t place;                /* tells apart two members of one name; 0 for a file */
};

/* Sends a message about the current item. */
void worker_send(struct worker *worker, enum message_kind kind, const char *text);

/* Analyses a core, or reads saved reports and summaries. NOT_A_CORE if it is neither. */
bool item_read(struct worker *worker, const struct item *item, struct inquest_error *error);

/* For an item that is no core, report or readable archive, with `error` from item_read(). True if
 * it cannot hold a core; else `error` becomes the failure to list. */
bool item_may_be_passed_over(const struct item *item, struct content *content,
                             const struct inquest_error *as_archive, struct inquest_error *error);
