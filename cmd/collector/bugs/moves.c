#include "cmd/collector/bugs/moves.h"

#include "cmd/collector/bugs/regression.h"
#include "cmd/collector/bugs/state.h"

/* Adds the note of `bug` to that of `target`. The state that was set last applies. */
static void copy_state_and_note(struct database *database, int64_t target, int64_t bug,
                                bool is_target_empty)
{
    const struct sql_value *both = VALUES(NUMBER(target), NUMBER(bug));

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
        regression_forget_old_versions(database, target);
    database_run(database,
                 "INSERT OR IGNORE INTO old_versions SELECT ?1, version, program"
                 " FROM old_versions WHERE bug = ?2",
                 both);
    if (is_changed && !is_target_empty)
        regression_check_all(database, target, true);
}

/* A group is announced as new only if all its crashes come from groups that are still waiting to be
 * announced. */
static void move_new_bug_event(struct database *database, int64_t from, int64_t to, bool is_empty)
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
static bool has_no_own_frames(struct database *database, int64_t group)
{
    return database_number(database,
                           "SELECT json_array_length(signature, '$.frames') = 0"
                           " OR json_extract(signature, '$.only_runtime_frames')"
                           " FROM groups WHERE number = ? AND json_valid(signature)",
                           VALUES(NUMBER(group)));
}

bool crash_may_be_misgrouped(struct database *database, int64_t occurrence)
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

void bug_on_move(struct database *database, int64_t occurrence, int64_t from, int64_t to,
                 bool was_misgrouped)
{
    int64_t bug = bug_of_group(database, from), target = bug_of_group(database, to);
    bool is_empty =
        !database_number(database, "SELECT count FROM groups WHERE number = ?", VALUES(NUMBER(to)));

    if (was_misgrouped && bug != target) {
        regression_undo_and_check_later(database, bug, occurrence);
        if (is_empty)
            bug_announce_as_new(database, to, 0);
    } else if (is_empty || !has_no_own_frames(database, from)) {
        move_new_bug_event(database, from, to, is_empty);
        if (bug != target && bug != from) {
            copy_state_and_note(database, bug, target, false);
            bug_merge(database, target, bug);
        } else if (bug != target) {
            copy_state_and_note(database, target, bug, is_empty);
            if (database_number(database, "SELECT 1 FROM groups WHERE head = ?",
                                VALUES(NUMBER(bug))))
                bug_merge(database, bug, target);
        }
        target = bug_of_group(database, to);
    }
    if (bug_is_fixed(database, target))
        regression_check_moved_crash(database, target, occurrence, from);
}
