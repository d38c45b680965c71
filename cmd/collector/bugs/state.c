#include "cmd/collector/bugs/state.h"

#include <string.h>
#include <time.h>

enum { SECONDS_FOR_NAMES = 5 };

/* Of a row of `occurrences` and the fixed bug ?1, as `bug`. A crash that names no version cannot be
 * shown to be of an old one, unless it happened before the fix. */
#define SHOWS_REGRESSION                                                                         \
    "bug.number = ?1 AND bug.state = 'fixed' AND occurrences.number > bug.decided_after AND "    \
    "iif(version IS NULL, time >= bug.decided_at, NOT EXISTS (SELECT 1 FROM old_versions AS old" \
    " WHERE old.bug = ?1 AND old.version = occurrences.version))"

const char *const bug_state_names[BUG_STATES] = {"open", "fixed", "ignored", "regressed"};

enum bug_state bug_state_parse(const char *name)
{
    enum bug_state state = 0;

    while (state < BUG_STATES && !(name && strcmp(name, bug_state_names[state]) == 0))
        state++;
    return state;
}

int64_t bug_of_group(struct database *database, int64_t group)
{
    return database_number(database, "SELECT coalesce(head, number) FROM groups WHERE number = ?",
                           VALUES(NUMBER(group)));
}

static bool is_fixed(struct database *database, int64_t bug)
{
    return database_number(database, "SELECT state = 'fixed' FROM groups WHERE number = ?",
                           VALUES(NUMBER(bug)));
}

static void regress(struct database *database, int64_t bug, int64_t occurrence, bool is_news)
{
    if (!occurrence)
        return;
    database_run(database,
                 "UPDATE groups SET state = 'regressed', regressed_by = ? WHERE number = ?",
                 VALUES(NUMBER(occurrence), NUMBER(bug)));
    if (is_news)
        database_run(database,
                     "INSERT INTO events (regressed_by, time, due)"
                     " SELECT ?1, ?2, ?2 FROM webhook WHERE is_on",
                     VALUES(NUMBER(occurrence), NUMBER(time(NULL))));
}

static void check_crash(struct database *database, int64_t bug, int64_t occurrence)
{
    regress(database, bug,
            database_number(database,
                            "SELECT ?2 FROM groups AS bug, occurrences"
                            " WHERE occurrences.number = ?2 AND " SHOWS_REGRESSION,
                            VALUES(NUMBER(bug), NUMBER(occurrence))),
            true);
}

/* For a bug that has just become fixed, or gained a group. This reads every crash there is. */
static void check_all_crashes(struct database *database, int64_t bug, bool is_news)
{
    if (!is_fixed(database, bug))
        return;
    database_run(database,
                 "INSERT OR IGNORE INTO old_versions SELECT DISTINCT ?1, version FROM occurrences"
                 " WHERE number <= (SELECT decided_after FROM groups WHERE number = ?1)"
                 " AND group_number IN " GROUPS_OF("?1") " AND version IS NOT NULL",
                 VALUES(NUMBER(bug)));
    regress(database, bug,
            database_number(database,
                            "SELECT min(occurrences.number) FROM groups AS bug, occurrences"
                            " WHERE +group_number IN " GROUPS_OF("?1") " AND " SHOWS_REGRESSION,
                            VALUES(NUMBER(bug))),
            is_news);
}

static void forget_old_versions(struct database *database, int64_t bug)
{
    database_run(database, "DELETE FROM old_versions WHERE bug = ?", VALUES(NUMBER(bug)));
}

void bug_set_state(struct database *database, int64_t bug, enum bug_state state)
{
    database_run(database,
                 "UPDATE groups SET state = ?, decided_at = ?, regressed_by = NULL,"
                 " decision = (SELECT max(decision) + 1 FROM groups),"
                 " decided_after = (SELECT max(number) FROM occurrences) WHERE number = ?",
                 VALUES(TEXT(bug_state_names[state]), NUMBER(time(NULL)), NUMBER(bug)));
    forget_old_versions(database, bug);
    check_all_crashes(database, bug, true);
}

static void join(struct database *database, int64_t bug, int64_t into)
{
    database_run(database, "UPDATE groups SET head = ?2 WHERE number = ?1 OR head = ?1",
                 VALUES(NUMBER(bug), NUMBER(into)));
    check_all_crashes(database, into, true);
}

void bug_merge(struct database *database, int64_t bug, int64_t into)
{
    if (bug != into)
        join(database, bug, into);
}

/* False unless it was that crash which made the bug regress. */
static bool take_back_regression(struct database *database, int64_t bug, int64_t occurrence)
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

/* The bug that it leaves is judged again, by the crashes and the versions that it still has. */
void bug_part(struct database *database, int64_t group)
{
    int64_t bug = bug_of_group(database, group);
    const struct sql_value *both = VALUES(NUMBER(bug), NUMBER(group));

    if (bug == group)
        return;
    database_run(database, "UPDATE groups SET head = NULL WHERE number = ?2", both);
    database_run(database,
                 "DELETE FROM old_versions WHERE bug = ?1 AND version IN"
                 " (SELECT version FROM occurrences WHERE group_number = ?2"
                 " EXCEPT SELECT version FROM occurrences WHERE group_number IN " GROUPS_OF(
                     "?1") " AND number <= (SELECT decided_after FROM groups WHERE number = ?1))",
                 both);
    take_back_regression(database, bug,
                         database_number(database,
                                         "SELECT regressed_by FROM groups, occurrences"
                                         " WHERE groups.number = ?1 AND group_number = ?2"
                                         " AND occurrences.number = regressed_by",
                                         both));
    check_all_crashes(database, bug, true);
    check_all_crashes(database, group, true);
}

static void add_news(struct database *database, int64_t group, int64_t seconds_to_wait)
{
    database_run(database,
                 "INSERT INTO events (new_group, time, due)"
                 " SELECT ?1, ?2, ?2 + ?3 FROM webhook WHERE is_on",
                 VALUES(NUMBER(group), NUMBER(time(NULL)), NUMBER(seconds_to_wait)));
}

void bug_on_crash(struct database *database, int64_t occurrence, int64_t group, bool lacks_names)
{
    int64_t bug = bug_of_group(database, group);

    if (is_fixed(database, bug))
        check_crash(database, bug, occurrence);
    else if (database_number(database,
                             "SELECT groups.count = occurrences.count FROM groups, occurrences"
                             " WHERE groups.number = ? AND occurrences.number = ?",
                             VALUES(NUMBER(group), NUMBER(occurrence))))
        add_news(database, group, lacks_names ? SECONDS_FOR_NAMES : 0);
}

/* Notes are joined, and the later decision holds. */
static void inherit(struct database *database, int64_t heir, int64_t bug, bool is_heir_empty)
{
    const struct sql_value *both = VALUES(NUMBER(heir), NUMBER(bug));

    database_run(database,
                 "UPDATE groups SET note = coalesce(groups.note || char(10, 10), '') || other.note"
                 " FROM groups AS other WHERE groups.number = ?1 AND other.number = ?2"
                 " AND NOT instr(coalesce(groups.note, ''), other.note)",
                 both);
    bool is_changed = database_run(
        database,
        "UPDATE groups SET (state, decision, decided_at, decided_after, regressed_by) ="
        " (SELECT state, decision, decided_at, decided_after, regressed_by FROM groups"
        " WHERE number = ?2)"
        " WHERE number = ?1 AND decision < (SELECT decision FROM groups WHERE number = ?2)",
        both);
    if (is_changed)
        forget_old_versions(database, heir);
    database_run(database,
                 "INSERT OR IGNORE INTO old_versions SELECT ?1, version FROM old_versions"
                 " WHERE bug = ?2",
                 both);
    if (is_changed && !is_heir_empty)
        check_all_crashes(database, heir, true);
}

/* A group is news only if all its crashes are of groups that are still news. */
static void carry_news(struct database *database, int64_t from, int64_t to, bool is_empty)
{
    if (!database_number(database, "SELECT 1 FROM events WHERE new_group = ?",
                         VALUES(NUMBER(from))))
        database_run(database, "DELETE FROM events WHERE new_group = ?", VALUES(NUMBER(to)));
    else if (is_empty)
        database_run(database,
                     "INSERT INTO events (new_group, time, due)"
                     " SELECT ?, time, time FROM events WHERE new_group = ?",
                     VALUES(NUMBER(to), NUMBER(from)));
}

/* A signature without frames of the program's own stands for any number of bugs. */
static bool is_vague(struct database *database, int64_t group)
{
    return database_number(database,
                           "SELECT json_array_length(signature, '$.frames') = 0"
                           " OR json_extract(signature, '$.only_runtime_frames')"
                           " FROM groups WHERE number = ? AND json_valid(signature)",
                           VALUES(NUMBER(group)));
}

bool bug_is_only_passed_by(struct database *database, int64_t occurrence)
{
    return database_number(
        database,
        "SELECT ?1 > coalesce(bug.decided_after, 0) AND NOT EXISTS (SELECT 1 FROM naming_queue"
        " WHERE occurrence = (SELECT occurrence FROM report_order WHERE group_number = own.number"
        " ORDER BY time, occurrence LIMIT 1))"
        " FROM occurrences JOIN groups AS own ON own.number = occurrences.group_number"
        " JOIN groups AS bug ON bug.number = coalesce(own.head, own.number)"
        " WHERE occurrences.number = ?1",
        VALUES(NUMBER(occurrence)));
}

/* Of the crashes that arrived before this one, none had shown a regression. */
static void undo_regression(struct database *database, int64_t bug, int64_t occurrence)
{
    if (!take_back_regression(database, bug, occurrence))
        return;
    regress(database, bug,
            database_number(database,
                            "SELECT min(occurrences.number) FROM groups AS bug, occurrences"
                            " WHERE occurrences.number > ?2"
                            " AND +group_number IN " GROUPS_OF("?1") " AND " SHOWS_REGRESSION,
                            VALUES(NUMBER(bug), NUMBER(occurrence))),
            true);
}

void bug_on_move(struct database *database, int64_t occurrence, int64_t from, int64_t to,
                 bool was_passing)
{
    int64_t bug = bug_of_group(database, from), heir = bug_of_group(database, to);
    bool is_empty =
        !database_number(database, "SELECT count FROM groups WHERE number = ?", VALUES(NUMBER(to)));

    if (was_passing && bug != heir) {
        undo_regression(database, bug, occurrence);
        if (is_empty)
            add_news(database, to, 0);
    } else if (is_empty || !is_vague(database, from)) {
        carry_news(database, from, to, is_empty);
        if (bug != heir && bug != from) {
            inherit(database, bug, heir, false);
            join(database, heir, bug);
        } else if (bug != heir) {
            inherit(database, heir, bug, is_empty);
            if (database_number(database, "SELECT 1 FROM groups WHERE head = ?",
                                VALUES(NUMBER(bug))))
                join(database, bug, heir);
        }
        heir = bug_of_group(database, to);
    }
    if (!is_fixed(database, heir))
        return;
    /* The crashes that show this one's version to be old may not have moved yet. */
    database_run(database,
                 "WITH moved AS (SELECT version FROM occurrences WHERE number = ?2)"
                 " INSERT INTO old_versions SELECT ?1, version FROM moved WHERE CASE"
                 " WHEN version IS NULL THEN 0"
                 " WHEN version IN (SELECT version FROM old_versions WHERE bug = ?1) THEN 0"
                 " ELSE EXISTS (SELECT 1 FROM occurrences WHERE version = moved.version"
                 " AND number <= (SELECT decided_after FROM groups WHERE number = ?1)"
                 " AND group_number = ?3) END",
                 VALUES(NUMBER(heir), NUMBER(occurrence), NUMBER(from)));
    check_crash(database, heir, occurrence);
}

void bugs_on_deletion(struct database *database)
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
    database_run(
        database,
        "DELETE FROM old_versions"
        " WHERE version NOT IN (SELECT version FROM occurrences WHERE version IS NOT NULL)",
        NULL);
    JSON_FOR_EACH (bug, bugs) {
        int64_t number = json_get_number(bug, "number");
        database_run(database,
                     "UPDATE groups SET state = 'fixed', regressed_by = NULL WHERE number = ?",
                     VALUES(NUMBER(number)));
        check_all_crashes(database, number, false);
    }
}
