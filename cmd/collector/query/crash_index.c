#include "cmd/collector/query/crash_index.h"

#include "lib/base/bisect.h"

#include <string.h>
#include <xxhash.h>

/* The texts are in the order of the facets. */
#define CRASH_COLUMNS \
    "number, group_number, time, count, host, version, program, labels, context, stack"
enum { FIRST_TEXT_COLUMN = 4 };

struct loading {
    struct crash_index *index;
    struct database *database;
};

static uint64_t hash_text(enum facet facet, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text), facet);
}

static uint32_t find_place(const struct crash_index *index, uint64_t hash)
{
    return (uint32_t)(uintptr_t)table_get(&index->places, hash);
}

/* Takes over the text. 0 when out of memory. */
static uint32_t add_text(struct crash_index *index, enum facet facet, uint64_t hash, char *text)
{
    if (!text || !ARRAY_PUSH(&index->texts, (struct indexed_text){facet, text})) {
        free(text);
        return 0;
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the table holds places */
    return table_put(&index->places, hash, (void *)(index->texts.count - 1))
               ? (uint32_t)index->texts.count - 1
               : 0;
}

static char *read_shared_text(struct database *database, enum facet facet, int64_t digest)
{
    AUTO_JSON json_object *row = database_row(
        database, "SELECT iif(?, lower(text), text) AS text FROM texts WHERE digest = ?",
        VALUES(NUMBER(facet > FACET_LABELS), NUMBER(digest)));

    return strdup(json_get_text_or(row, "text", ""));
}

static bool read_text(const struct loading *loading, sqlite3_stmt *row, enum facet facet,
                      uint32_t *place)
{
    sqlite3_value *value = sqlite3_column_value(row, FIRST_TEXT_COLUMN + (int)facet);

    if (sqlite3_value_type(value) == SQLITE_NULL)
        return true;

    bool is_shared = facet >= FACET_LABELS;
    int64_t digest = is_shared ? sqlite3_value_int64(value) : 0;
    const char *text = is_shared ? "" : (const char *)sqlite3_value_text(value);
    if (!text)
        return false;

    uint64_t hash = is_shared ? (uint64_t)digest + facet : hash_text(facet, text);
    *place = find_place(loading->index, hash)
                 ?: add_text(loading->index, facet, hash,
                             is_shared ? read_shared_text(loading->database, facet, digest)
                                       : strdup(text));
    return *place;
}

static uint32_t last_number(const struct crash_index *index)
{
    return index->crashes.count ? index->crashes.items[index->crashes.count - 1].number : 0;
}

static bool load_crash(void *context, sqlite3_stmt *row)
{
    const struct loading *loading = context;
    struct indexed_crash crash = {
        (uint32_t)sqlite3_column_int64(row, 0), (uint32_t)sqlite3_column_int64(row, 1),
        (uint32_t)sqlite3_column_int64(row, 2), (uint32_t)sqlite3_column_int64(row, 3)};

    for (enum facet facet = 0; facet < FACETS; facet++)
        if (!read_text(loading, row, facet, &crash.texts[facet]))
            return false;
    if (crash.number > last_number(loading->index))
        return ARRAY_PUSH(&loading->index->crashes, crash);

    struct indexed_crash *known = crash_index_find(loading->index, crash.number);
    if (known)
        *known = crash;
    return true;
}

void crash_index_update(struct crash_index *index, struct database *database)
{
    struct loading loading = {index, database};
    int64_t deletions = database_number(database, "SELECT deletions FROM totals", NULL);

    if (deletions != index->deletions ||
        database_number(database, "SELECT min(serial) FROM recent_changes", NULL) >
            index->last_change + 1)
        crash_index_deinit(index);
    if (!index->texts.count && !ARRAY_PUSH(&index->texts, (struct indexed_text){FACETS}))
        database_fail_for_memory(database);
    if (index->crashes.count)
        database_visit(database,
                       "SELECT " CRASH_COLUMNS " FROM recent_changes JOIN occurrences"
                       " ON number = occurrence WHERE serial > ? AND +occurrence <= ?",
                       VALUES(NUMBER(index->last_change), NUMBER(last_number(index))), load_crash,
                       &loading);
    database_visit(database,
                   "SELECT " CRASH_COLUMNS " FROM occurrences WHERE number > ? ORDER BY number",
                   VALUES(NUMBER(last_number(index))), load_crash, &loading);
    index->last_change = database_number(database, "SELECT max(serial) FROM recent_changes", NULL);
    index->deletions = deletions;
    if (database->failure.kind)
        crash_index_deinit(index);
}

void crash_index_deinit(struct crash_index *index)
{
    ARRAY_FOR_EACH (each, &index->texts)
        free(each->text);
    free(index->texts.items);
    free(index->crashes.items);
    table_deinit(&index->places);
    *index = (struct crash_index){0};
}

struct indexed_crash *crash_index_find(const struct crash_index *index, int64_t number)
{
    struct indexed_crash *crashes = index->crashes.items;
    size_t place = COUNT_LEADING(index->crashes.count, i, crashes[i].number < number);

    return place < index->crashes.count && crashes[place].number == number ? &crashes[place] : NULL;
}

uint32_t crash_index_find_text(const struct crash_index *index, enum facet facet, const char *text)
{
    return find_place(index, hash_text(facet, text)) ?: UINT32_MAX;
}
