#include "cmd/collector/bugs/state.h"

#include "cmd/collector/bugs/regression.h"

#include <string.h>
#include <time.h>

enum { SECONDS_FOR_NAMES = 5 };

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

bool bug_is_fixed(struct database *database, int64_t bug)
{
    return database_number(database, "SELECT state = 'fixed' FROM groups WHERE number = ?",
                           VALUES(NUMBER(bug)));
}

void bug_set_state(struct database *database, int64_t bug, enum bug_state state)
{
    database_run(database,
                 "UPDATE groups SET state = ?, decided_at = ?, regressed_by = NULL,"
                 " decision = (SELECT max(decision) + 1 FROM groups),"
                 " decided_after = (SELECT max(number) FROM occurrences) WHERE number = ?",
                 VALUES(TEXT(bug_state_names[state]), NUMBER(time(NULL)), NUMBER(bug)));
    regression_forget_old_versions(database, bug);
    regression_check_all(database, bug, true);
}

void bug_merge(struct database *database, int64_t bug, int64_t into)
{
    if (bug == into)
        return;
    database_run(database, "UPDATE groups SET head = ?2 WHERE number = ?1 OR head = ?1",
                 VALUES(NUMBER(bug), NUMBER(into)));
    regression_check_all(database, into, true);
}

/* The bug that the group leaves is checked for a regression again, with the crashes and versions
 * that it still has. */
void bug_unmerge(struct database *database, int64_t group)
{
    int64_t bug = bug_of_group(database, group);
    const struct sql_value *both = VALUES(NUMBER(bug), NUMBER(group));

    if (bug == group)
        return;
    database_run(database, "UPDATE groups SET head = NULL WHERE number = ?2", both);
    database_run(database,
                 "DELETE FROM old_versions WHERE bug = ?1 AND (version, program) IN"
                 " (SELECT version, coalesce(program, '') FROM occurrences WHERE group_number = ?2"
                 " EXCEPT SELECT version, coalesce(program, '') FROM occurrences"
                 " WHERE number <= (SELECT decided_after FROM groups WHERE number = ?1)"
                 " AND group_number IN " GROUPS_OF("?1") ")",
                 both);
    regression_undo(database, bug,
                    database_number(database,
                                    "SELECT regressed_by FROM groups, occurrences"
                                    " WHERE groups.number = ?1 AND group_number = ?2"
                                    " AND occurrences.number = regressed_by",
                                    both));
    regression_check_all(database, bug, true);
    regression_check_all(database, group, true);
}

void bug_announce_as_new(struct database *database, int64_t group, int64_t seconds_to_wait)
{
    database_run(database,
                 "INSERT INTO events (new_group, time, due)"
                 " SELECT ?1, ?2, ?2 + ?3 FROM webhook WHERE is_on",
                 VALUES(NUMBER(group), NUMBER(time(NULL)), NUMBER(seconds_to_wait)));
}

void bug_on_crash(struct database *database, int64_t occurrence, int64_t group, bool lacks_names)
{
    int64_t bug = bug_of_group(database, group);

    if (bug_is_fixed(database, bug))
        regression_check_crash(database, bug, occurrence);
    else if (database_number(database,
                             "SELECT groups.count = occurrences.count FROM groups, occurrences"
                             " WHERE groups.number = ? AND occurrences.number = ?",
                             VALUES(NUMBER(group), NUMBER(occurrence))))
        bug_announce_as_new(database, group, lacks_names ? SECONDS_FOR_NAMES : 0);
}
