#include "cmd/collector/bugs/deletion.h"

#include "cmd/collector/bugs/state.h"
#include "cmd/collector/regroup.h"

#include <string.h>

/* For a group that had its summary from a report that is now deleted. */
static void describe_again(struct database *database, const struct rules *rules, int64_t group,
                           const char *hash)
{
    struct submission first;
    int64_t occurrence = database_number(
        database,
        "SELECT occurrence FROM report_order WHERE group_number = ? ORDER BY time LIMIT 1",
        VALUES(NUMBER(group)));

    if (!regroup_read_report(database, rules, occurrence, &first)) {
        database_run(
            database,
            "UPDATE groups SET summary = NULL, detail = NULL, program = NULL, described_by = NULL,"
            " keywords = lower(hash || char(10) || title || char(10)) WHERE number = ?",
            VALUES(NUMBER(group)));
        return;
    }
    /* An old report may have joined the group by likeness, with a signature of its own. */
    if (strcmp(first.hash, hash) == 0)
        database_run(database, "UPDATE groups SET signature = ?, title = ? WHERE number = ?",
                     VALUES(TEXT(first.signature), TEXT(first.title), NUMBER(group)));
    database_run(database,
                 "UPDATE groups SET summary = nullif(?, ''), detail = nullif(?, ''),"
                 " program = ?, described_by = ?,"
                 " keywords = lower(hash || char(10) || title || char(10) || ?) WHERE number = ?",
                 VALUES(TEXT(first.summary), TEXT(first.detail), TEXT(first.program),
                        NUMBER(occurrence), TEXT(first.keywords.verdict), NUMBER(group)));
}

static void delete_crash(struct database *database, int64_t number)
{
    database_run(database, "DELETE FROM reports WHERE occurrence = ?", VALUES(NUMBER(number)));
    database_run(database, "DELETE FROM occurrences WHERE number = ?", VALUES(NUMBER(number)));
}

typedef ARRAY(int64_t) number_list;

static bool add_number(void *list, sqlite3_stmt *row)
{
    return ARRAY_PUSH((number_list *)list, sqlite3_column_int64(row, 0));
}

int64_t delete_crashes(struct database *database, const struct rules *rules, const char *id,
                       const char *host)
{
    number_list crashes = {0};

    database_visit(database,
                   id ? "SELECT number FROM occurrences WHERE id = ?"
                      : "SELECT number FROM occurrences WHERE host = ?",
                   VALUES(id ? REPORT_ID(id) : TEXT(host)), add_number, &crashes);
    if (!crashes.count)
        return 0;
    ARRAY_FOR_EACH (number, &crashes)
        delete_crash(database, *number);
    free(crashes.items);

    AUTO_JSON json_object *groups =
        database_rows(database,
                      "SELECT number, hash FROM groups WHERE described_by"
                      " AND NOT EXISTS (SELECT 1 FROM occurrences WHERE number = described_by)",
                      NULL);
    JSON_FOR_EACH (group, groups)
        describe_again(database, rules, json_get_number(group, "number"),
                       json_get_text_or(group, "hash", ""));
    database_run(
        database,
        "UPDATE groups SET program = first FROM (SELECT group_number, min(program) AS first"
        " FROM occurrences WHERE group_number IN (SELECT number FROM groups WHERE program IS NULL)"
        " GROUP BY group_number) WHERE number = group_number",
        NULL);
    database_run(database,
                 "DELETE FROM texts WHERE digest IN (SELECT digest FROM texts"
                 " EXCEPT SELECT labels FROM occurrences WHERE labels"
                 " EXCEPT SELECT context FROM occurrences WHERE context"
                 " EXCEPT SELECT stack FROM occurrences)",
                 NULL);
    bugs_on_deletion(database);
    return (int64_t)crashes.count;
}
