/* All that writes to the database. Any thread may call these. */
#pragma once

#include "cmd/collector/database/database.h"
#include "cmd/collector/submission.h"

#include <pthread.h>
#include <stdatomic.h>

/* 0 is no limit. Only reports are removed, never counts. */
struct retention {
    unsigned days, per_group;
};

struct database_writer {
    struct database database;
    struct retention retention;
    const struct rules *rules;
    int folder; /* locked against a second collector */
    pthread_mutex_t lock;
    pthread_cond_t idle;
    bool is_writing;
    unsigned waiting_turns;    /* other work, which goes before the next batch of reports */
    atomic_bool is_regrouping; /* crashes may be waiting to be moved */
    struct pending *queue, **queue_end;
    time_t failed_at; /* 0 if the last report was stored */
};

enum write_result { WRITE_ADDED, WRITE_DUPLICATE, WRITE_REPLACED, WRITE_FAILED };

bool database_writer_open(struct database_writer *writer, const char *folder,
                          struct retention retention, const struct rules *rules,
                          struct inquest_error *error);
void database_writer_close(struct database_writer *writer);

/* Returns once the outcome is on the disk. */
enum write_result database_writer_add(struct database_writer *writer,
                                      const struct submission *submission,
                                      struct inquest_error *error);

/* Runs `work` in a transaction of its own. True once that is on the disk. */
bool database_writer_transact(struct database_writer *writer,
                              void (*work)(struct database_writer *writer, void *context),
                              void *context, struct inquest_error *error);
/* For use inside such a transaction. Stores another report of a crash, and moves the crash to that
 * one's group. */
void database_writer_replace(struct database_writer *writer, int64_t occurrence,
                             const struct submission *submission, bool was_misgrouped);

/* After crashes have been deleted: see wipe.h. Maintenance tries again if it fails. */
bool database_writer_wipe(struct database_writer *writer, struct inquest_error *error);

/* Regroups some crashes or, if none is waiting, removes some expired reports. Regrouping comes
 * first because it needs the reports. True if there may be more to do. */
bool database_writer_maintain(struct database_writer *writer);

/* Has a report just failed to be stored? */
bool database_writer_is_failing(struct database_writer *writer);
