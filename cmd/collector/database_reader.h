/* All that reads the database, as the JSON of the API; the pages are made from the same. Any thread
 * may call these. They give NULL with no error kind for what is not there. */
#pragma once

#include "cmd/collector/database.h"

#include <pthread.h>

#define SEARCH_SPACES " \t\r\n"

enum { PLOTTED_DAYS = 30, PLOTTED_HOURS = 48, LISTED_HITS = 100, LISTED_SUCCESSORS = 1000 };

struct database_reader {
    struct database database;
    pthread_mutex_t lock;
};

struct list_query {
    const char *search; /* words that must all be found; may be empty */
    bool by_last_seen;
    int64_t limit, offset;
};

bool database_reader_open(struct database_reader *reader, const char *folder,
                          struct inquest_error *error);
void database_reader_close(struct database_reader *reader);

/* {crashes, groups, stored, bytes, regrouping, daily} */
json_object *database_reader_totals(struct database_reader *reader, struct inquest_error *error);

json_object *database_reader_groups(struct database_reader *reader, const struct list_query *query,
                                    struct inquest_error *error);
/* The query's limit and offset choose among the group's reports. A group whose crashes have all
 * moved to others has only its `successors`. */
json_object *database_reader_group(struct database_reader *reader, const char *hash,
                                   const struct list_query *query, struct inquest_error *error);

/* {id, time, host, version, count, hash, title}. `body` stays empty if the report has expired. */
json_object *database_reader_report(struct database_reader *reader, const char *id,
                                    struct buffer *body, struct inquest_error *error);
