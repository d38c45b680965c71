#include "cmd/collector/bugs/deletion.h"

#include "cmd/collector/bugs/regression.h"
#include "cmd/collector/database/regroup.h"

#include <string.h>

/* For the builds that had their paths from reports that are now deleted. */
static void find_paths_again(struct database *database, const struct rules *rules)
{
    AUTO_JSON json_object *builds =
        database_rows(database,
                      "SELECT id, (SELECT occurrence FROM waits WHERE build = number) AS waiting"
                      " FROM builds"
                      " WHERE NOT EXISTS (SELECT 1 FROM occurrences WHERE number = path_from)",
                      NULL);

    JSON_FOR_EACH (build, builds) {
        const char *id = json_get_text_or(build, "id", ""), *path = "";
        int64_t waiting = json_get_number(build, "waiting");
        struct submission report;
        if (regroup_read_report(database, rules, waiting, &report))
            for (size_t i = 0; i < report.needed.count; i++)
                if (strcmp(report.needed.items[i].id, id) == 0)
                    path = report.needed.items[i].path;
        database_run(database, "UPDATE builds SET path = ?, path_from = ? WHERE id = ?",
                     VALUES(TEXT(path), NUMBER(waiting), TEXT(id)));
    }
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
                      "SELECT number FROM groups WHERE described_by"
                      " AND NOT EXISTS (SELECT 1 FROM occurrences WHERE number = described_by)",
                      NULL);
    JSON_FOR_EACH (group, groups)
        regroup_describe_again(database, rules, json_get_number(group, "number"));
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
    find_paths_again(database, rules);
    regression_on_deletion(database);
    return (int64_t)crashes.count;
}
