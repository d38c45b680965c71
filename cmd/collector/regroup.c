#include "cmd/collector/regroup.h"

#include "cmd/collector/placement.h"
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

/* After a crash at `time` has left the group. Where the report that is now its first or last has
 * expired, only the hour is known, until correct_all_times_seen(). */
static void correct_times_seen(struct database *database, int64_t group, int64_t time)
{
    database_run(database,
                 "WITH span (first, last) AS (SELECT"
                 " (SELECT min(hour) FROM hours WHERE group_number = ?1) * 3600,"
                 " (SELECT max(hour) FROM hours WHERE group_number = ?1) * 3600)"
                 " UPDATE groups SET first_seen = iif(first_seen < ?2, first_seen,"
                 " (SELECT coalesce((SELECT min(time) FROM report_order WHERE group_number = ?1"
                 " AND time < first + 3600), max(first, ?2)) FROM span)),"
                 " last_seen = iif(last_seen > ?2, last_seen,"
                 " (SELECT coalesce((SELECT max(time) FROM report_order WHERE group_number = ?1"
                 " AND time >= last), max(last, first_seen)) FROM span))"
                 " WHERE number = ?1 AND ?2 IN (first_seen, last_seen)",
                 VALUES(NUMBER(group), NUMBER(time)));
    database_run(database,
                 "INSERT OR IGNORE INTO inexact_groups SELECT number FROM groups"
                 " WHERE number = ? AND count > stored",
                 VALUES(NUMBER(group)));
}

/* This reads every crash there is, so it is done once for all the moves. */
static void correct_all_times_seen(struct database *database)
{
    if (!database_number(database, "SELECT count(*) FROM inexact_groups JOIN groups USING (number)",
                         NULL))
        return;
    database_run(database,
                 "UPDATE groups SET first_seen = first, last_seen = last FROM"
                 " (SELECT group_number, min(time) AS first, max(time) AS last FROM occurrences"
                 " WHERE group_number IN inexact_groups GROUP BY group_number)"
                 " WHERE number = group_number",
                 NULL);
    database_run(database, "DELETE FROM inexact_groups", NULL);
}

void regroup_move(struct database *database, int64_t occurrence, int64_t group)
{
    AUTO_JSON json_object *left =
        database_row(database,
                     "SELECT group_number, time, hash FROM occurrences JOIN groups"
                     " ON groups.number = group_number WHERE occurrences.number = ?",
                     VALUES(NUMBER(occurrence)));

    if (!left || !group || json_get_number(left, "group_number") == group)
        return;
    placement_add_successor(database, json_get_text(left, "hash"), group);
    database_run(database, "UPDATE occurrences SET group_number = ? WHERE number = ?",
                 VALUES(NUMBER(group), NUMBER(occurrence)));
    correct_times_seen(database, json_get_number(left, "group_number"),
                       json_get_number(left, "time"));
}

/* 0 if the report has expired since, or is damaged. */
static int64_t sign_again(struct database *database, const struct rules *rules, int64_t occurrence)
{
    AUTO_BUFFER struct buffer json = {0},
                              body = database_blob(database,
                                                   "SELECT body FROM reports WHERE occurrence = ?",
                                                   VALUES(NUMBER(occurrence)));
    struct submission submission;
    struct inquest_error error = {0};

    if (body.size && body_unpack(&body, &json, &error) &&
        submission_read(&submission, json, 0, rules, &error))
        return placement_find(database, &submission).group;
    if (error.kind == INQUEST_ERROR_SYSTEM && !database->failure.kind)
        database->failure = error;
    return 0;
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
                                        : sign_again(database, rules, occurrence));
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
    correct_all_times_seen(database);
    return false;
}
