#include "cmd/collector/database/reader.h"

#include <string.h>
#include <sys/param.h>

bool database_reader_open(struct database_reader *reader, const char *folder,
                          struct inquest_error *error)
{
    reader->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return database_open(&reader->database, folder, DATABASE_READER, error);
}

void database_reader_close(struct database_reader *reader)
{
    crash_index_deinit(&reader->index);
    database_close(&reader->database);
}

struct database *database_reader_begin(struct database_reader *reader)
{
    pthread_mutex_lock(&reader->lock);
    database_begin(&reader->database);
    return &reader->database;
}

json_object *database_reader_end(struct database_reader *reader, json_object *result,
                                 struct inquest_error *error)
{
    error->kind = 0;
    bool read = database_end(&reader->database, error);
    pthread_mutex_unlock(&reader->lock);
    if (read)
        return result;
    json_object_put(result);
    return NULL;
}

struct database *database_reader_begin_with_index(struct database_reader *reader)
{
    struct database *database = database_reader_begin(reader);

    crash_index_update(&reader->index, database);
    return database;
}

void database_reader_catch_up(struct database_reader *reader)
{
    database_reader_begin_with_index(reader);
    database_reader_end(reader, NULL, &(struct inquest_error){0});
}

static json_object *read_totals(struct database *database)
{
    return database_row(database,
                        "SELECT crashes, stored, page_count * page_size AS bytes,"
                        " groups - (SELECT count(*) FROM groups WHERE head IS NOT NULL) AS groups,"
                        " (SELECT count(*) FROM regroup_queue) AS regrouping,"
                        " (SELECT count(*) FROM events) AS events"
                        " FROM totals, pragma_page_count, pragma_page_size",
                        NULL);
}

json_object *database_reader_totals(struct database_reader *reader, struct inquest_error *error)
{
    struct database *database = database_reader_begin_with_index(reader);
    json_object *totals = read_totals(database);

    if (totals && !figures_add_to_totals(&reader->index, totals))
        database_fail_for_memory(database);
    return database_reader_end(reader, totals, error);
}

json_object *database_reader_metrics(struct database_reader *reader, struct inquest_error *error)
{
    struct database *database = database_reader_begin_with_index(reader);
    json_object *totals = read_totals(database);
    struct list_query all = WHOLE_LIST;
    CLEANUP(selection_deinit) struct selection selection;

    if (selection_init(&selection, database, &reader->index, &all) &&
        !json_set(totals, "programs", figures_by_program(&selection, MEASURED_PROGRAMS)))
        database_fail_for_memory(database);
    return database_reader_end(reader, totals, error);
}

json_object *group_parse_signature(json_object *group)
{
    return json_set(group, "signature",
                    json_tokener_parse(json_get_text_or(group, "signature", "")));
}

json_object *database_reader_report(struct database_reader *reader, const char *id,
                                    struct buffer *body, struct inquest_error *error)
{
    struct database *database = database_reader_begin(reader);

    *body = database_blob(
        database, "SELECT body FROM occurrences JOIN reports ON occurrence = number WHERE id = ?",
        VALUES(REPORT_ID(id)));
    return database_reader_end(
        reader,
        database_row(database,
                     "SELECT lower(hex(id)) AS id, time, host, version, occurrences.program AS"
                     " program, occurrences.count AS count, hash, title"
                     " FROM occurrences JOIN groups ON groups.number = group_number WHERE id = ?",
                     VALUES(REPORT_ID(id))),
        error);
}
