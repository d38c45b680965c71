/* All that reads the database, as the JSON of the API; the pages are made from the same. Any thread
 * may call these. They give NULL with no error kind for what is not there. */
#pragma once

#include "report/collector/database.h"

#include <pthread.h>

#define SEARCH_SPACES " \t\r\n"

enum { PLOTTED_DAYS = 30, PLOTTED_HOURS = 48, LISTED_HITS = 100 };

struct catalog {
    struct database database;
    pthread_mutex_t lock;
};

struct selection {
    const char *search; /* words that must all be found; may be empty */
    bool by_last_seen;
    int64_t limit, offset;
};

bool catalog_open(struct catalog *catalog, const char *folder, struct inquest_error *error);
void catalog_close(struct catalog *catalog);

/* {crashes, groups, stored, bytes, daily} */
json_object *catalog_totals(struct catalog *catalog, struct inquest_error *error);

json_object *catalog_groups(struct catalog *catalog, const struct selection *selection,
                            struct inquest_error *error);
/* The selection pages through its reports. */
json_object *catalog_group(struct catalog *catalog, const char *hash,
                           const struct selection *selection, struct inquest_error *error);

/* {id, time, host, version, count, hash, title}. `body` stays empty if the report has expired. */
json_object *catalog_report(struct catalog *catalog, const char *id, struct buffer *body,
                            struct inquest_error *error);
