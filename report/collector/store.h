/* All that writes to the database. Any thread may call these. */
#pragma once

#include "report/collector/database.h"
#include "report/collector/submission.h"

#include <pthread.h>

/* 0 is no limit. Only reports are removed, never counts. */
struct retention {
    unsigned days, per_group;
};

struct store {
    struct database database;
    struct retention retention;
    int folder; /* locked against a second collector */
    pthread_mutex_t lock;
    pthread_cond_t idle;
    bool is_writing;
    struct pending *queue, **queue_end;
    time_t failed_at; /* 0 if the last report was stored */
};

enum store_result { STORE_ADDED, STORE_DUPLICATE, STORE_REPLACED, STORE_FAILED };

bool store_open(struct store *store, const char *folder, struct retention retention,
                struct inquest_error *error);
void store_close(struct store *store);

/* Returns once the outcome is on the disk. */
enum store_result store_add(struct store *store, const struct submission *submission,
                            struct inquest_error *error);

/* Removes some of what retention no longer allows. True if there may be more. */
bool store_expire(struct store *store);

/* Has a report just failed to be stored? */
bool store_is_failing(struct store *store);
