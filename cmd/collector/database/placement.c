#include "cmd/collector/database/placement.h"

#include "lib/base/array.h"
#include "report/groups/likeness.h"
#include "report/groups/old_reports.h"

#include <string.h>
#include <sys/param.h>

#define FIRST_NAME(outline) \
    BLOB(((struct buffer){(char *)&(outline)->steps[0].name.last_part, sizeof(uint32_t)}))
#define BYTES(outline) BLOB(((struct buffer){(char *)(outline), outline_size(outline)}))

typedef ARRAY(struct candidate) candidate_list;

static void candidate_list_deinit(candidate_list *list)
{
    free(list->items);
}

static int64_t find_group(struct database *database, const char *hash)
{
    return database_number(database, "SELECT number FROM groups WHERE hash = ?",
                           VALUES(TEXT(hash)));
}

static int64_t find_or_add_group(struct database *database, const struct submission *new)
{
    int64_t number = find_group(database, new->hash);

    if (number)
        return number;
    database_run(database,
                 "INSERT INTO groups (hash, signature, title, summary, detail, program, keywords)"
                 " VALUES (?, ?, ?, nullif(?, ''), nullif(?, ''), ?, lower(?))",
                 VALUES(TEXT(new->hash), TEXT(new->signature), TEXT(new->title), TEXT(new->summary),
                        TEXT(new->detail), TEXT(new->program), TEXT(new->keywords.verdict)));
    return sqlite3_last_insert_rowid(database->handle);
}

static json_object *signature_in(json_object *row, const char *column)
{
    return json_tokener_parse(json_get_text_or(row, column, ""));
}

static bool has_gained_names(json_object *before, json_object *after)
{
    return json_get_number(before, "version") == json_get_number(after, "version") &&
           signature_lacks_names(before) && !signature_lacks_names(after);
}

bool placement_add_successor(struct database *database, const char *hash, int64_t group)
{
    AUTO_JSON json_object *row = database_row(
        database,
        "SELECT hash, signature, (SELECT signature FROM groups WHERE hash = ?1) AS earlier"
        " FROM groups WHERE number = ?2 AND hash != ?1"
        " AND NOT EXISTS (SELECT 1 FROM successors WHERE hash = ?1 AND successor = groups.hash)",
        VALUES(TEXT(hash), NUMBER(group)));

    if (!row)
        return false;
    AUTO_JSON json_object *before = signature_in(row, "earlier"),
                          *after = signature_in(row, "signature");
    return database_run(
        database, "INSERT INTO successors VALUES (?, ?, ?)",
        VALUES(TEXT(hash), TEXT(json_get_text(row, "hash")),
               NUMBER(signature_names_same_bug(before, after) || has_gained_names(before, after))));
}

static bool add_candidate(void *list, sqlite3_stmt *row)
{
    struct candidate candidate = {0};
    const void *bytes = sqlite3_column_blob(row, 0);
    const char *hash = (const char *)sqlite3_column_text(row, 1);

    if (!bytes || !hash)
        return false;
    memcpy(&candidate.outline, bytes,
           MIN((size_t)sqlite3_column_bytes(row, 0), sizeof candidate.outline));
    snprintf(candidate.hash, sizeof candidate.hash, "%s", hash);
    return candidate.outline.count > MAX_STEPS ||
           candidate.outline.signed_count > candidate.outline.count ||
           ARRAY_PUSH((candidate_list *)list, candidate);
}

/* The outlines that start as this one does, each with the hash of its own signature. */
static candidate_list outlines_like(struct database *database, const struct outline *outline,
                                    bool are_old)
{
    candidate_list list = {0};

    database_visit(database,
                   "SELECT bytes, own_hash FROM outlines WHERE first_name = ? AND is_old = ?",
                   VALUES(FIRST_NAME(outline), NUMBER(are_old)), add_candidate, &list);
    return list;
}

static void move_old_outline(struct database *database, const struct candidate *old,
                             const char *hash)
{
#define THAT_OUTLINE \
    "first_name = ?1 AND is_old = 1 AND own_hash = ?2 AND bytes = ?3 AND hash != ?4"
    const struct sql_value *values =
        VALUES(FIRST_NAME(&old->outline), TEXT(old->hash), BYTES(&old->outline), TEXT(hash));
    AUTO_JSON json_object *row =
        database_row(database, "SELECT hash FROM outlines WHERE " THAT_OUTLINE, values);
    const char *left = json_get_text(row, "hash");

    if (!left)
        return;
    database_run(database, "UPDATE outlines SET hash = ?4 WHERE " THAT_OUTLINE, values);
    placement_add_successor(database, left, find_group(database, hash));
    database_run(database,
                 "INSERT OR IGNORE INTO regroup_queue SELECT occurrence, NULL FROM report_order"
                 " WHERE group_number = ?",
                 VALUES(NUMBER(find_group(database, left))));
}

/* A new report's outline can match old reports that had no group of new ones, or show that they
 * match several. */
static bool reconsider_old_outlines(struct database *database, const struct outline *new)
{
    CLEANUP(candidate_list_deinit) candidate_list olds = outlines_like(database, new, true);
    CLEANUP(candidate_list_deinit) candidate_list news = {0};

    ARRAY_FOR_EACH (old, &olds) {
        if (outline_compare(&old->outline, new) == UNLIKE)
            continue;
        if (!news.count)
            news = outlines_like(database, new, false);
        move_old_outline(database, old,
                         outline_choose(&old->outline, news.items, news.count) ?: old->hash);
    }
    return news.count;
}

static struct placement place_new(struct database *database, const struct submission *new)
{
    struct placement placement = {find_or_add_group(database, new)};
    struct outline outline = new->outline;

    /* The callers that are no part of the signature would only make for more rows. */
    outline.count = outline.signed_count;
    if (outline.count &&
        database_run(database, "INSERT OR IGNORE INTO outlines VALUES (?1, 0, ?2, ?3, ?2, 1)",
                     VALUES(FIRST_NAME(&outline), TEXT(new->hash), BYTES(&outline))))
        placement.affects_others = reconsider_old_outlines(database, &outline);
    return placement;
}

static struct placement place_old(struct database *database, const struct submission *old)
{
    const struct outline *outline = &old->outline;
    int64_t group =
        database_number(database,
                        "SELECT number FROM outlines JOIN groups USING (hash)"
                        " WHERE first_name = ? AND is_old = 1 AND own_hash = ? AND bytes = ?",
                        VALUES(FIRST_NAME(outline), TEXT(old->hash), BYTES(outline)));

    if (group)
        return (struct placement){group};

    CLEANUP(candidate_list_deinit) candidate_list news = outlines_like(database, outline, false);
    const char *hash = outline_choose(outline, news.items, news.count);
    database_run(
        database, "INSERT OR REPLACE INTO outlines VALUES (?, 1, ?, ?, ?, 1)",
        VALUES(FIRST_NAME(outline), TEXT(old->hash), BYTES(outline), TEXT(hash ?: old->hash)));
    return (struct placement){hash ? find_group(database, hash) : find_or_add_group(database, old)};
}

struct placement placement_find(struct database *database, const struct submission *submission)
{
    struct placement placement =
        submission->is_old ? place_old(database, submission) : place_new(database, submission);

    /* The sending host knows the report by its own hash, so links with that hash must work too. */
    for (size_t i = 0; i < LENGTH(submission->other_hashes); i++)
        if (*submission->other_hashes[i])
            placement.affects_others |=
                placement_add_successor(database, submission->other_hashes[i], placement.group);
    return placement;
}

void placement_start_over(struct database *database)
{
    AUTO_JSON json_object *groups = database_rows(
        database, "SELECT hash, signature, program FROM groups WHERE stored = 0", NULL);

    database_run(database, "DELETE FROM outlines", NULL);
    JSON_FOR_EACH (group, groups) {
        AUTO_JSON json_object *signature = signature_in(group, "signature");
        struct outline outline =
            outline_of_signature(signature, json_get_text_or(group, "program", ""));
        database_run(
            database, "INSERT INTO outlines VALUES (?1, 1, ?2, ?3, ?2, 0)",
            VALUES(FIRST_NAME(&outline), TEXT(json_get_text(group, "hash")), BYTES(&outline)));
    }
}
