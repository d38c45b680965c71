#include "cmd/collector/database_reader.h"

#include "report/report.h"

#include <string.h>

#define GROUP_COLUMNS                                                                           \
    "number, signature, count, summary, program, first_seen, last_seen,"                        \
    " host_count, version_count, stored,"                                                       \
    " (SELECT name FROM hits WHERE host_count = 1 AND group_number = number AND kind = 'host')" \
    " AS only_host,"                                                                            \
    " (SELECT name FROM hits WHERE version_count = 1 AND group_number = number"                 \
    " AND kind = 'version') AS only_version"

/* ?1 is a JSON array of words. instr(), unlike LIKE, has no characters with a meaning. */
#define GROUP_MATCHES                                                                           \
    "(?1 = '[]' OR NOT EXISTS (SELECT 1 FROM json_each(?1) AS word"                             \
    " WHERE NOT instr(keywords, lower(word.value)) AND (word.value NOT IN (" WORDS_IN_NAMES ")" \
    " OR NOT EXISTS (SELECT 1 FROM hits"                                                        \
    " WHERE group_number = number AND instr(lower(name), lower(word.value))))))"
#define WORDS_IN_NAMES \
    "SELECT value FROM json_each(?1), names WHERE instr(lower(name), lower(value))"

#define GROUPS_BY(column)                                                           \
    "SELECT " GROUP_COLUMNS " FROM groups WHERE " GROUP_MATCHES " ORDER BY " column \
    " DESC, number DESC LIMIT ?2 OFFSET ?3"

bool database_reader_open(struct database_reader *reader, const char *folder,
                          struct inquest_error *error)
{
    reader->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return database_open(&reader->database, folder, DATABASE_READER, error);
}

void database_reader_close(struct database_reader *reader)
{
    database_close(&reader->database);
}

static struct database *begin(struct database_reader *reader)
{
    pthread_mutex_lock(&reader->lock);
    database_begin(&reader->database);
    return &reader->database;
}

static json_object *end(struct database_reader *reader, json_object *result,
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

/* Crashes in each of the last `length` spans of so many hours, oldest first. */
static json_object *crash_counts(struct database *database, int64_t group, int64_t hours,
                                 int64_t length)
{
    int64_t first = time(NULL) / 3600 / hours - length + 1;
    json_object *counts = json_object_new_array();
    AUTO_JSON json_object *rows =
        database_rows(database,
                      "SELECT hour / ?2 - ?3 AS place, sum(count) AS count FROM hours"
                      " WHERE group_number = ?1 AND hour >= ?2 * ?3 AND hour < ?2 * (?3 + ?4)"
                      " GROUP BY place",
                      VALUES(NUMBER(group), NUMBER(hours), NUMBER(first), NUMBER(length)));

    for (int64_t i = 0; i < length; i++)
        json_append(counts, json_object_new_int64(0));
    JSON_FOR_EACH (row, rows)
        if ((size_t)json_get_number(row, "place") < json_count(counts))
            json_object_set_int64(json_object_array_get_idx(counts, json_get_number(row, "place")),
                                  json_get_number(row, "count"));
    return counts;
}

json_object *database_reader_totals(struct database_reader *reader, struct inquest_error *error)
{
    struct database *database = begin(reader);
    json_object *totals = database_row(database,
                                       "SELECT totals.*, page_count * page_size AS bytes,"
                                       " (SELECT count(*) FROM regroup_queue) AS regrouping"
                                       " FROM totals, pragma_page_count, pragma_page_size",
                                       NULL);

    json_set(totals, "daily", crash_counts(database, 0, 24, PLOTTED_DAYS));
    return end(reader, totals, error);
}

/* Turns a row into a group as the API has it, and returns the group's number. */
static int64_t complete_group(struct database *database, json_object *group)
{
    int64_t number = json_get_number(group, "number");

    json_object_object_del(group, "number");
    json_set(group, "signature", json_tokener_parse(json_get_text_or(group, "signature", "")));
    json_set(group, "daily", crash_counts(database, number, 24, PLOTTED_DAYS));
    return number;
}

static void set_next_offset(json_object *page, const struct list_query *query, int64_t total)
{
    if (query->offset + query->limit < total)
        json_set_number(page, "next_offset", query->offset + query->limit);
}

static json_object *split_words(const char *search)
{
    json_object *words = json_object_new_array();
    AUTO_FREE char *copy = strdup(search);

    for (char *rest = copy, *word; (word = strsep(&rest, SEARCH_SPACES));)
        if (*word)
            json_append(words, json_text(word));
    return words;
}

json_object *database_reader_groups(struct database_reader *reader, const struct list_query *query,
                                    struct inquest_error *error)
{
    AUTO_JSON json_object *words = split_words(query->search);
    const char *wanted = json_serialize(words, NULL);
    json_object *page = json_object_new_object();
    struct database *database = begin(reader);
    int64_t total =
        json_count(words)
            ? database_number(database, "SELECT count(*) FROM groups WHERE " GROUP_MATCHES,
                              VALUES(TEXT(wanted)))
            : database_number(database, "SELECT groups FROM totals", NULL);

    json_set_number(page, "schema", REPORT_SCHEMA);
    json_set_number(page, "total", total);
    set_next_offset(page, query, total);

    json_object *groups = json_set(
        page, "groups",
        database_rows(database, query->by_last_seen ? GROUPS_BY("last_seen") : GROUPS_BY("count"),
                      VALUES(TEXT(wanted), NUMBER(query->limit), NUMBER(query->offset))));
    JSON_FOR_EACH (group, groups)
        complete_group(database, group);
    return end(reader, page, error);
}

static json_object *commonest_hits(struct database *database, int64_t group, const char *kind)
{
    return database_rows(database,
                         "SELECT name, count FROM hits WHERE group_number = ? AND kind = ?"
                         " ORDER BY count DESC, name LIMIT ?",
                         VALUES(NUMBER(group), TEXT(kind), NUMBER(LISTED_HITS)));
}

json_object *database_reader_group(struct database_reader *reader, const char *hash,
                                   const struct list_query *query, struct inquest_error *error)
{
    struct database *database = begin(reader);
    json_object *group = database_row(
        database, "SELECT " GROUP_COLUMNS " FROM groups WHERE hash = ?", VALUES(TEXT(hash)));
    AUTO_JSON json_object *successors = database_rows(
        database,
        "SELECT groups.hash, title, count, summary, program, last_seen FROM successors"
        " JOIN groups ON groups.hash = successor WHERE successors.hash = ?"
        " ORDER BY count DESC, number LIMIT ?",
        VALUES(TEXT(hash), NUMBER(LISTED_SUCCESSORS)));

    if (json_count(successors)) {
        group = group ?: json_object_new_object();
        json_set(group, "successors", json_object_get(successors));
    }
    if (!json_get(group, "number"))
        return end(reader, group, error);

    int64_t number = complete_group(database, group);
    json_set(group, "hourly", crash_counts(database, number, 1, PLOTTED_HOURS));
    json_set(group, "hosts", commonest_hits(database, number, "host"));
    json_set(group, "versions", commonest_hits(database, number, "version"));
    json_set(
        group, "reports",
        database_rows(database,
                      "SELECT lower(hex(id)) AS id, time, host, version, count FROM occurrences"
                      " WHERE number IN (SELECT occurrence FROM report_order WHERE group_number = ?"
                      " ORDER BY time DESC, occurrence DESC LIMIT ? OFFSET ?)"
                      " ORDER BY time DESC, number DESC",
                      VALUES(NUMBER(number), NUMBER(query->limit), NUMBER(query->offset))));
    set_next_offset(group, query, json_get_number(group, "stored"));
    return end(reader, group, error);
}

json_object *database_reader_report(struct database_reader *reader, const char *id,
                                    struct buffer *body, struct inquest_error *error)
{
    struct database *database = begin(reader);

    *body = database_blob(
        database, "SELECT body FROM occurrences JOIN reports ON occurrence = number WHERE id = ?",
        VALUES(REPORT_ID(id)));
    return end(
        reader,
        database_row(database,
                     "SELECT lower(hex(id)) AS id, time, host, version, occurrences.count AS count,"
                     " hash, title FROM occurrences JOIN groups ON groups.number = group_number"
                     " WHERE id = ?",
                     VALUES(REPORT_ID(id))),
        error);
}
