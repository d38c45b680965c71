/* The connection that requests read the database with, and its index of crashes. Any thread may
 * call these. For something that is not there, they return NULL and leave the error's kind 0. */
#pragma once

#include "cmd/collector/query/figures.h"

#include <pthread.h>

enum { MEASURED_PROGRAMS = 1000 };

struct database_reader {
    struct database database;
    struct crash_index index;
    pthread_mutex_t lock;
};

bool database_reader_open(struct database_reader *reader, const char *folder,
                          struct inquest_error *error);
void database_reader_close(struct database_reader *reader);

/* Lock the connection and start a transaction. The second also brings `index` up to date. */
struct database *database_reader_begin(struct database_reader *reader);
struct database *database_reader_begin_with_index(struct database_reader *reader);
/* Ends that transaction. Returns `result`; or, if a query failed, frees it and returns NULL. */
json_object *database_reader_end(struct database_reader *reader, json_object *result,
                                 struct inquest_error *error);

/* Turns the text that a row of `groups` has as `signature` into an object, and returns that. */
json_object *group_parse_signature(json_object *group);

/* Brings the index up to date, so that the next request need not. */
void database_reader_catch_up(struct database_reader *reader);

/* {crashes, groups, stored, bytes, regrouping, events}, and the figures of all crashes together:
 * daily, hosts, versions, programs and labels. */
json_object *database_reader_totals(struct database_reader *reader, struct inquest_error *error);
/* {crashes, groups, stored, bytes, regrouping, events}, and `programs` from figures_by_program().
 */
json_object *database_reader_metrics(struct database_reader *reader, struct inquest_error *error);

/* {id, time, host, version, program, count, hash, title}. `body` stays empty if the report has
 * expired. */
json_object *database_reader_report(struct database_reader *reader, const char *id,
                                    struct buffer *body, struct inquest_error *error);
