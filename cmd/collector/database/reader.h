/* All that reads the database, as the JSON of the API; the pages are made from the same. Any thread
 * may call these. They give NULL with no error kind for what is not there. */
#pragma once

#include "cmd/collector/query/figures.h"

#include <pthread.h>

enum { LISTED_SUCCESSORS = 1000, MEASURED_PROGRAMS = 1000 };

struct database_reader {
    struct database database;
    struct crash_index index;
    pthread_mutex_t lock;
};

bool database_reader_open(struct database_reader *reader, const char *folder,
                          struct inquest_error *error);
void database_reader_close(struct database_reader *reader);

/* For queries that are made elsewhere. The end returns `result`, or on failure frees it. */
struct database *database_reader_begin(struct database_reader *reader);
json_object *database_reader_end(struct database_reader *reader, json_object *result,
                                 struct inquest_error *error);

/* Turns the text that a row of `groups` has as `signature` into an object, and returns that. */
json_object *group_parse_signature(json_object *group);

/* Takes in what has been written, so that the next request need not. */
void database_reader_catch_up(struct database_reader *reader);

/* {crashes, groups, stored, bytes, regrouping, events}, and the figures of all crashes together:
 * daily, hosts, versions, programs and labels. */
json_object *database_reader_totals(struct database_reader *reader, struct inquest_error *error);
/* {crashes, groups, stored, bytes, regrouping, events}, and `programs` from figures_by_program().
 */
json_object *database_reader_metrics(struct database_reader *reader, struct inquest_error *error);

/* If the search is the start of just one report's id, the list has that as `report`. If it is
 * a hash whose crashes have moved, the list has that as `former_hash`. */
json_object *database_reader_groups(struct database_reader *reader, const struct list_query *query,
                                    struct inquest_error *error);
/* The query chooses among the group's reports. A group whose crashes have all moved to others, or
 * that is merged into another, has only its `successors`. */
json_object *database_reader_group(struct database_reader *reader, const char *hash,
                                   const struct list_query *query, struct inquest_error *error);

/* {id, time, host, version, program, count, hash, title}. `body` stays empty if the report has
 * expired. */
json_object *database_reader_report(struct database_reader *reader, const char *id,
                                    struct buffer *body, struct inquest_error *error);
