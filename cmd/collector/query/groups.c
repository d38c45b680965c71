#include "cmd/collector/query/groups.h"

#include "report/report.h"

#include <sys/param.h>

enum { LISTED_SUCCESSORS = 1000 };

static void set_span(json_object *object, const struct crash_span *span)
{
    json_set_number(object, "count", span->count);
    if (!span->count)
        return;
    json_set_number(object, "first_seen", span->first_seen);
    json_set_number(object, "last_seen", span->last_seen);
}

/* figures_add_to_groups() adds the rest. */
static json_object *read_group(struct database *database, const struct selection *selection,
                               uint32_t head)
{
    const struct bug *bug = selection_bug_of(selection, head);
    json_object *group = database_row(
        database,
        "SELECT signature, summary, detail, program, state, note, decided_at,"
        " (SELECT lower(hex(id)) FROM occurrences WHERE number = regressed_by) AS regressed_by,"
        " (SELECT version FROM occurrences WHERE number = regressed_by) AS regressed_in,"
        " (SELECT sum(stored) FROM groups WHERE number IN " GROUPS_OF(
            "?1") ") AS stored,"
                  " (SELECT nullif(count(*), 0) FROM groups WHERE head = ?1) AS merged_count"
                  " FROM groups WHERE number = ?1",
        VALUES(NUMBER(head)));

    group_parse_signature(group);
    set_span(group, &bug->all);
    if (list_query_filters_crashes(selection->query))
        set_span(json_set(group, "matching", json_object_new_object()), &bug->matching);
    return group;
}

static void set_next_offset(json_object *page, const struct list_query *query, int64_t total)
{
    if (query->offset + query->limit < total)
        json_set_number(page, "next_offset", query->offset + query->limit);
}

static int64_t rank_of(const struct bug *bug, enum list_order order)
{
    return order == ORDER_COUNT       ? bug->matching.count
           : order == ORDER_LAST_SEEN ? bug->matching.last_seen
                                      : bug->all.first_seen;
}

static int compare_bugs(const void *a, const void *b, void *context)
{
    const struct selection *selection = context;
    uint32_t one = *(const uint32_t *)a, other = *(const uint32_t *)b;
    int64_t lead = rank_of(&selection->bugs.items[other], selection->query->order) -
                   rank_of(&selection->bugs.items[one], selection->query->order);

    return COMPARE(lead, 0) ?: COMPARE(other, one);
}

static bool fill_list(struct database *database, struct selection *selection, json_object *page)
{
    const struct list_query *query = selection->query;
    AUTO_FREE uint32_t *heads = calloc(selection->bugs.count, sizeof *heads);
    int64_t total = 0, in_state[BUG_STATES + 1] = {0};

    if (!heads)
        return false;
    ARRAY_FOR_EACH (bug, &selection->bugs)
        if (selection_has_bug(selection, bug)) {
            in_state[bug->state]++;
            if (query->states >> bug->state & 1)
                heads[total++] = bug->head;
        }
    qsort_r(heads, (size_t)total, sizeof *heads, compare_bugs, selection);
    json_set_number(page, "total", total);
    set_next_offset(page, query, total);

    json_object *states = json_set(page, "states", json_object_new_object());
    for (enum bug_state state = 0; state < BUG_STATES; state++)
        json_set_number(states, bug_state_names[state], in_state[state]);

    json_object *groups = json_set(page, "groups", json_object_new_array());
    for (int64_t i = query->offset; i < total && i < query->offset + query->limit; i++)
        if (!json_append(groups, read_group(database, selection, heads[i])))
            return false;
    return figures_add_to_groups(selection, groups, heads + MIN(query->offset, total), false);
}

static void set_exact_matches(struct database *database, const struct search_words *words,
                              json_object *page)
{
    struct id_range ids = id_range_of(words);
    AUTO_JSON json_object *found = database_rows(
        database, "SELECT lower(hex(id)) AS hex FROM occurrences WHERE id BETWEEN ? AND ? LIMIT 2",
        VALUES(REPORT_ID(ids.first), REPORT_ID(ids.last)));

    if (json_count(found) == 1)
        json_set_text(page, "report", json_get_text(json_object_array_get_idx(found, 0), "hex"));
    if (database_number(database, "SELECT 1 FROM successors WHERE hash = ?",
                        VALUES(TEXT(words->digits))))
        json_set_text(page, "former_hash", words->digits);
}

json_object *groups_read_list(struct database_reader *reader, const struct list_query *query,
                              struct inquest_error *error)
{
    json_object *page = json_object_new_object();
    struct database *database = database_reader_begin_with_index(reader);
    CLEANUP(selection_deinit) struct selection selection;

    json_set_number(page, "schema", REPORT_SCHEMA);
    if (selection_init(&selection, database, &reader->index, query) &&
        !fill_list(database, &selection, page))
        database_fail_for_memory(database);
    if (*selection.words.digits)
        set_exact_matches(database, &selection.words, page);
    return database_reader_end(reader, page, error);
}

struct report_listing {
    struct database *database;
    const struct selection *selection;
    json_object *reports;
    int64_t total;
};

static bool list_report(void *context, sqlite3_stmt *row)
{
    struct report_listing *listing = context;
    const struct list_query *query = listing->selection->query;
    int64_t number = sqlite3_column_int64(row, 0);

    if (list_query_filters_crashes(query)) {
        const struct indexed_crash *crash = crash_index_find(listing->selection->index, number);
        if (!crash || !selection_has_crash(listing->selection, crash))
            return true;
    }
    int64_t place = listing->total++ - query->offset;
    return place < 0 || place >= query->limit ||
           json_append(listing->reports,
                       database_row(listing->database,
                                    "SELECT lower(hex(id)) AS id, time, host, version, program,"
                                    " count FROM occurrences WHERE number = ?",
                                    VALUES(NUMBER(number))));
}

static void add_details(struct database *database, const struct selection *selection,
                        json_object *group, uint32_t head)
{
    AUTO_JSON json_object *alone = json_object_new_array();
    struct report_listing listing = {database, selection,
                                     json_set(group, "reports", json_object_new_array())};
    bool has_merged = json_get(group, "merged_count");

    if (!json_append(alone, json_object_get(group)) ||
        !figures_add_to_groups(selection, alone, &head, true))
        database_fail_for_memory(database);
    /* One group's reports are in order already. */
    database_visit(database,
                   has_merged
                       ? "SELECT occurrence FROM report_order WHERE group_number IN " GROUPS_OF(
                             "?1") " ORDER BY time DESC, occurrence DESC"
                       : "SELECT occurrence FROM report_order WHERE group_number = ?"
                         " ORDER BY time DESC, occurrence DESC",
                   VALUES(NUMBER(head)), list_report, &listing);
    json_set_number(json_get(group, "matching"), "stored", listing.total);
    set_next_offset(group, selection->query, listing.total);
    if (!has_merged)
        return;

    json_object *merged = json_set(
        group, "merged",
        database_rows(database,
                      "SELECT hash, title, signature, count, summary, detail, program, state,"
                      " note FROM groups WHERE head = ? ORDER BY count DESC, number",
                      VALUES(NUMBER(head))));
    JSON_FOR_EACH (each, merged)
        group_parse_signature(each);
}

/* The groups that now have the crashes of `hash`, each given by its head. For a merged group, that
 * is just the group that it was merged into. */
static json_object *read_successors(struct database *database, const struct selection *selection,
                                    const char *hash)
{
    json_object *successors = database_rows(
        database,
        "SELECT number, hash, title, signature, summary, detail, program, state"
        " FROM groups WHERE hash != ?1 AND number IN"
        " (SELECT coalesce((SELECT head FROM groups WHERE hash = ?1), head, number) FROM groups"
        " WHERE hash IN (SELECT ?1 UNION SELECT successor FROM successors WHERE hash = ?1))"
        " ORDER BY count DESC, number LIMIT ?2",
        VALUES(TEXT(hash), NUMBER(LISTED_SUCCESSORS)));

    JSON_FOR_EACH (group, successors) {
        set_span(group,
                 &selection_bug_of(selection, (uint32_t)json_get_number(group, "number"))->all);
        json_object_object_del(group, "number");
        group_parse_signature(group);
    }
    return successors;
}

json_object *groups_read_one(struct database_reader *reader, const char *hash,
                             const struct list_query *query, struct inquest_error *error)
{
    struct database *database = database_reader_begin_with_index(reader);
    uint32_t head = (uint32_t)database_number(
        database, "SELECT number FROM groups WHERE hash = ? AND head IS NULL", VALUES(TEXT(hash)));
    CLEANUP(selection_deinit) struct selection selection;

    if (!selection_init(&selection, database, &reader->index, query))
        return database_reader_end(reader, NULL, error);

    AUTO_JSON json_object *successors = read_successors(database, &selection, hash);
    json_object *group = head ? read_group(database, &selection, head) : NULL;
    if (group)
        add_details(database, &selection, group, head);
    if (json_count(successors)) {
        group = group ?: json_object_new_object();
        json_set(group, "successors", json_object_get(successors));
    }
    return database_reader_end(reader, group, error);
}
