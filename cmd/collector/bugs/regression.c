#include "cmd/collector/bugs/regression.h"

#include "cmd/collector/bugs/state.h"

#include <time.h>

#define PROGRAM "coalesce(occurrences.program, '')"

/* An SQL condition: the version of the crash in `occurrences` is an old one for the bug ?1. The
 * numbers of different programs have nothing to do with each other. */
#define HAS_OLD_VERSION                                                                           \
    "(EXISTS (SELECT 1 FROM old_versions AS old"                                                  \
    " WHERE old.bug = ?1 AND old.version = occurrences.version)"                                  \
    " OR EXISTS (SELECT 1 FROM old_versions AS old WHERE old.bug = ?1 AND old.program = " PROGRAM \
    " AND version_is_at_most(occurrences.version, old.version)))"

/* An SQL condition: the crash in `occurrences` shows that the fixed bug ?1, called `bug`, is back.
 * A crash with no version counts as a regression unless it happened before the fix. */
#define SHOWS_REGRESSION                                                                      \
    "bug.number = ?1 AND bug.state = 'fixed' AND occurrences.number > bug.decided_after AND " \
    "iif(version IS NULL, time >= bug.decided_at, NOT " HAS_OLD_VERSION ")"

/* An SQL statement, to be ended by a condition: records as old the versions of those crashes that
 * arrived before the bug ?1 was marked as fixed. */
#define ADD_OLD_VERSIONS_WHERE                                                                     \
    "INSERT OR IGNORE INTO old_versions SELECT DISTINCT ?1, version, " PROGRAM " FROM occurrences" \
    " WHERE number <= (SELECT decided_after FROM groups WHERE number = ?1)"                        \
    " AND version IS NOT NULL AND "

static void regress(struct database *database, int64_t bug, int64_t occurrence, bool announces)
{
    if (!occurrence)
        return;
    database_run(database,
                 "UPDATE groups SET state = 'regressed', regressed_by = ? WHERE number = ?",
                 VALUES(NUMBER(occurrence), NUMBER(bug)));
    if (announces)
        database_run(database,
                     "INSERT INTO events (regressed_by, time, due)"
                     " SELECT ?1, ?2, ?2 FROM webhook WHERE is_on",
                     VALUES(NUMBER(occurrence), NUMBER(time(NULL))));
}

static bool shows_regression(struct database *database, int64_t bug, int64_t occurrence)
{
    return database_number(database,
                           "SELECT 1 FROM groups AS bug, occurrences"
                           " WHERE occurrences.number = ?2 AND " SHOWS_REGRESSION,
                           VALUES(NUMBER(bug), NUMBER(occurrence)));
}

void regression_check_crash(struct database *database, int64_t bug, int64_t occurrence)
{
    if (shows_regression(database, bug, occurrence))
        regress(database, bug, occurrence, true);
}

void regression_check_moved_crash(struct database *database, int64_t bug, int64_t occurrence,
                                  int64_t from)
{
    const struct sql_value *all = VALUES(NUMBER(bug), NUMBER(occurrence), NUMBER(from));

    database_run(database, ADD_OLD_VERSIONS_WHERE "number = ?2",
                 VALUES(NUMBER(bug), NUMBER(occurrence)));
    if (!shows_regression(database, bug, occurrence))
        return;
    /* Earlier crashes in `from` count, even those that have not moved yet. */
    database_run(database,
                 ADD_OLD_VERSIONS_WHERE
                 "group_number = ?3 AND version_is_at_most("
                 "(SELECT version FROM occurrences WHERE number = ?2), version)",
                 all);
    regression_check_crash(database, bug, occurrence);
}

void regression_check_all(struct database *database, int64_t bug, bool announces)
{
    if (!bug_is_fixed(database, bug))
        return;
    database_run(database, ADD_OLD_VERSIONS_WHERE "group_number IN " GROUPS_OF("?1"),
                 VALUES(NUMBER(bug)));
    regress(database, bug,
            database_number(database,
                            "SELECT min(occurrences.number) FROM groups AS bug, occurrences"
                            " WHERE +group_number IN " GROUPS_OF("?1") " AND " SHOWS_REGRESSION,
                            VALUES(NUMBER(bug))),
            announces);
}

void regression_forget_old_versions(struct database *database, int64_t bug)
{
    database_run(database, "DELETE FROM old_versions WHERE bug = ?", VALUES(NUMBER(bug)));
}

bool regression_undo(struct database *database, int64_t bug, int64_t occurrence)
{
    const struct sql_value *both = VALUES(NUMBER(bug), NUMBER(occurrence));

    if (!database_run(database,
                      "UPDATE groups SET state = 'fixed', regressed_by = NULL"
                      " WHERE number = ?1 AND regressed_by = ?2",
                      both))
        return false;
    database_run(database, "DELETE FROM events WHERE regressed_by = ?2", both);
    return true;
}

void regression_undo_and_check_later(struct database *database, int64_t bug, int64_t occurrence)
{
    if (!regression_undo(database, bug, occurrence))
        return;
    regress(database, bug,
            database_number(database,
                            "SELECT min(occurrences.number) FROM groups AS bug, occurrences"
                            " WHERE occurrences.number > ?2"
                            " AND +group_number IN " GROUPS_OF("?1") " AND " SHOWS_REGRESSION,
                            VALUES(NUMBER(bug), NUMBER(occurrence))),
            true);
}

void regression_on_deletion(struct database *database)
{
#define IS_GONE(crash) "NOT EXISTS (SELECT 1 FROM occurrences WHERE number = " crash ")"
    AUTO_JSON json_object *bugs = database_rows(
        database, "SELECT number FROM groups WHERE regressed_by AND " IS_GONE("regressed_by"),
        NULL);

    database_run(database, "DELETE FROM events WHERE regressed_by AND " IS_GONE("regressed_by"),
                 NULL);
    /* The numbers of the last crashes will be given out again. */
    database_run(database,
                 "UPDATE groups SET decided_after = (SELECT max(number) FROM occurrences)"
                 " WHERE decided_after > (SELECT max(number) FROM occurrences)",
                 NULL);
    database_run(database,
                 "DELETE FROM old_versions"
                 " WHERE (version, program) IN (SELECT version, program FROM old_versions"
                 " EXCEPT SELECT version, " PROGRAM " FROM occurrences)",
                 NULL);
    JSON_FOR_EACH (bug, bugs) {
        int64_t number = json_get_number(bug, "number");
        database_run(database,
                     "UPDATE groups SET state = 'fixed', regressed_by = NULL WHERE number = ?",
                     VALUES(NUMBER(number)));
        regression_check_all(database, number, false);
    }
}
