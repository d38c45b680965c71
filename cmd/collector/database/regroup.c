#include "cmd/collector/database/regroup.h"

#include "cmd/collector/bugs/moves.h"
#include "cmd/collector/database/crash_rows.h"
#include "cmd/collector/database/placement.h"
#include "cmd/collector/database/stored_body.h"
#include "lib/base/clock.h"
#include "report/signature.h"

void regroup_if_signer_changed(struct database *database, const struct rules *rules)
{
    if (!database_run(
            database,
            "UPDATE signer SET version = ?1, rules = ?2 WHERE version != ?1 OR rules != ?2",
            VALUES(NUMBER(SIGNATURE_VERSION), NUMBER((int64_t)rules_digest(rules)))))
        return;
    placement_start_over(database);
    database_run(database,
                 "INSERT OR REPLACE INTO regroup_queue SELECT occurrence, NULL FROM report_order"
                 " ORDER BY occurrence",
                 NULL);
}

void regroup_move(struct database *database, int64_t occurrence, int64_t group, bool was_misgrouped)
{
    AUTO_JSON json_object *left =
        database_row(database,
                     "SELECT group_number, hash FROM occurrences JOIN groups"
                     " ON groups.number = group_number WHERE occurrences.number = ?",
                     VALUES(NUMBER(occurrence)));

    if (!left || !group || json_get_number(left, "group_number") == group)
        return;
    placement_add_successor(database, json_get_text(left, "hash"), group);
    bug_on_move(database, occurrence, json_get_number(left, "group_number"), group, was_misgrouped);
    database_run(database, "UPDATE occurrences SET group_number = ? WHERE number = ?",
                 VALUES(NUMBER(group), NUMBER(occurrence)));
}

bool regroup_read_report(struct database *database, const struct rules *rules, int64_t occurrence,
                         struct submission *submission)
{
    AUTO_BUFFER struct buffer json = {0},
                              body = database_blob(database,
                                                   "SELECT body FROM reports WHERE occurrence = ?",
                                                   VALUES(NUMBER(occurrence)));
    struct inquest_error error = {0};

    if (body.size && stored_body_decompress(&body, &json, &error) &&
        submission_read(submission, json, 0, rules, &error))
        return true;
    if (error.kind == INQUEST_ERROR_SYSTEM && !database->failure.kind)
        database->failure = error;
    return false;
}

void regroup_describe_again(struct database *database, const struct rules *rules, int64_t group)
{
    struct submission first;
    int64_t occurrence = database_number(
        database,
        "SELECT coalesce((SELECT occurrence FROM groups JOIN reports ON occurrence = described_by"
        " JOIN occurrences ON occurrences.number = occurrence"
        " WHERE groups.number = ?1 AND occurrences.group_number = ?1),"
        " (SELECT occurrence FROM report_order WHERE group_number = ?1 ORDER BY time LIMIT 1))",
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
    database_run(database,
                 "UPDATE groups SET signature = ?, title = ? WHERE number = ? AND hash = ?",
                 VALUES(TEXT(first.signature), TEXT(first.title), NUMBER(group), TEXT(first.hash)));
    database_run(database,
                 "UPDATE groups SET summary = nullif(?, ''), detail = nullif(?, ''),"
                 " program = ?, described_by = ?,"
                 " keywords = lower(hash || char(10) || title || char(10) || ?) WHERE number = ?",
                 VALUES(TEXT(first.summary), TEXT(first.detail), TEXT(first.program),
                        NUMBER(occurrence), TEXT(first.keywords.verdict), NUMBER(group)));
}

/* Returns the crash's group from now on, or 0 to leave it. */
static int64_t sign_again(struct database *database, const struct rules *rules, int64_t occurrence)
{
    struct submission submission;

    if (!regroup_read_report(database, rules, occurrence, &submission))
        return 0;
    crash_row_update(database, occurrence, &submission);
    waits_add(database, occurrence, &submission.needed);
    return placement_find(database, &submission).group;
}

static bool regroup_next(struct database *database, const struct rules *rules)
{
    AUTO_JSON json_object *next =
        database_row(database,
                     "SELECT occurrence, hash, number FROM regroup_queue"
                     " LEFT JOIN groups USING (hash) ORDER BY occurrence LIMIT 1",
                     NULL);
    int64_t occurrence = json_get_number(next, "occurrence");

    if (!next)
        return false;
    database_run(database, "DELETE FROM regroup_queue WHERE occurrence = ?",
                 VALUES(NUMBER(occurrence)));
    regroup_move(database, occurrence,
                 json_get(next, "hash") ? json_get_number(next, "number")
                                        : sign_again(database, rules, occurrence),
                 false);
    return true;
}

static bool queue_expired_crashes(struct database *database)
{
    return database_number(database, "SELECT count(*) FROM heirs", NULL) &&
           database_run(database,
                        "INSERT INTO regroup_queue SELECT number, heir"
                        " FROM occurrences JOIN heirs USING (group_number)",
                        NULL);
}

bool regroup_some(struct database *database, const struct rules *rules, double seconds)
{
    double end = clock_seconds() + seconds;

    while (regroup_next(database, rules) || queue_expired_crashes(database))
        if (clock_seconds() > end)
            return true;
    return false;
}
