#include "cmd/collector/query/selection.h"

#include "cmd/collector/query/new_in_version.h"

#include <string.h>
#include <sys/param.h>

static bool add_group(void *context, sqlite3_stmt *row)
{
    struct selection *selection = context;

    while ((int64_t)selection->bugs.count < sqlite3_column_int64(row, 0))
        if (!ARRAY_PUSH(&selection->bugs, (struct bug){0}))
            return false;
    return ARRAY_PUSH(&selection->bugs,
                      (struct bug){(uint32_t)sqlite3_column_int64(row, 1),
                                   bug_state_parse((const char *)sqlite3_column_text(row, 2))});
}

/* A row has a group's number and a text to search. With NULL for that, the group is a match. */
static bool add_words(void *context, sqlite3_stmt *row)
{
    struct selection *selection = context;
    const char *text = (const char *)sqlite3_column_text(row, 1);

    selection_bug_of(selection, (uint32_t)sqlite3_column_int64(row, 0))->words |=
        text ? search_words_find(&selection->words, text, true) : UINT32_MAX;
    return true;
}

struct id_range id_range_of(const struct search_words *words)
{
    struct id_range range = {0};

    memset(range.first, '0', ID_LENGTH);
    memset(range.last, 'f', ID_LENGTH);
    memcpy(range.first, words->digits, strlen(words->digits));
    memcpy(range.last, words->digits, strlen(words->digits));
    return range;
}

static void search_groups(struct selection *selection, struct database *database)
{
    struct id_range ids = id_range_of(&selection->words);

    database_visit(database, "SELECT number, keywords || coalesce(lower(note), '') FROM groups",
                   NULL, add_words, selection);
    if (*selection->words.digits)
        database_visit(
            database,
            "SELECT group_number, NULL FROM occurrences WHERE id BETWEEN ?1 AND ?2"
            " UNION SELECT number, NULL FROM groups WHERE hash BETWEEN ?3 AND ?3 || 'g'"
            " OR hash IN (SELECT successor FROM successors"
            " WHERE hash BETWEEN ?3 AND ?3 || 'g')",
            VALUES(REPORT_ID(ids.first), REPORT_ID(ids.last), TEXT(selection->words.digits)),
            add_words, selection);
}

static bool search_crashes(struct selection *selection)
{
    const struct crash_index *index = selection->index;
    AUTO_FREE uint32_t *words = calloc(index->texts.count, sizeof *words);
    uint32_t any = 0;

    if (!words)
        return false;
    for (size_t i = 1; i < index->texts.count; i++)
        any |= words[i] = search_words_find(&selection->words, index->texts.items[i].text,
                                            index->texts.items[i].facet > FACET_LABELS);
    if (any)
        ARRAY_FOR_EACH (crash, &index->crashes) {
            uint32_t found = 0;
            for (enum facet facet = 0; facet < FACETS; facet++)
                found |= words[crash->texts[facet]];
            if (found && selection_has_crash(selection, crash))
                selection_bug_of(selection, crash->group)->words |= found;
        }
    return true;
}

/* `label` is KEY=VALUE, or KEY for any value. */
static bool has_label(const char *lines, const char *label)
{
    size_t length = strlen(label);

    if (strchr(label, '\n'))
        return false;
    for (const char *line = lines; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, label, length) == 0 &&
            strchr(strchr(label, '=') ? "\n" : "=", line[length]))
            return true;
    }
    return false;
}

static bool find_labels(struct selection *selection)
{
    const struct crash_index *index = selection->index;

    selection->has_labels = calloc(index->texts.count, sizeof(bool));
    for (size_t i = 1; selection->has_labels && i < index->texts.count; i++) {
        const char *const *label = selection->query->labels;
        while (*label && index->texts.items[i].facet == FACET_LABELS &&
               has_label(index->texts.items[i].text, *label))
            label++;
        selection->has_labels[i] = !*label;
    }
    return selection->has_labels;
}

static void extend_span(struct crash_span *span, const struct indexed_crash *crash)
{
    span->first_seen = span->count ? MIN(span->first_seen, crash->time) : crash->time;
    span->last_seen = MAX(span->last_seen, crash->time);
    span->count += crash->count;
}

static void count_crashes(struct selection *selection)
{
    ARRAY_FOR_EACH (crash, &selection->index->crashes) {
        struct bug *bug = selection_bug_of(selection, crash->group);
        extend_span(&bug->all, crash);
        if (selection_has_crash(selection, crash))
            extend_span(&bug->matching, crash);
    }
}

bool selection_init(struct selection *selection, struct database *database,
                    const struct crash_index *index, const struct list_query *query)
{
    const char *names[FACET_LABELS] = {[FACET_HOST] = query->host,
                                       [FACET_VERSION] = query->version,
                                       [FACET_PROGRAM] = query->program};

    *selection = (struct selection){index, query};
    if (database->failure.kind)
        return false;
    for (enum facet facet = 0; facet < FACET_LABELS; facet++)
        if (names[facet])
            selection->wanted[facet] = crash_index_find_text(index, facet, names[facet]);
    if (!ARRAY_PUSH(&selection->bugs, (struct bug){0}) ||
        !search_words_init(&selection->words, query->search) ||
        (*query->labels && !find_labels(selection)))
        return database_fail_for_memory(database);
    database_visit(database, "SELECT number, coalesce(head, number), state FROM groups ORDER BY 1",
                   NULL, add_group, selection);
    if (database->failure.kind)
        return false;
    count_crashes(selection);
    if (selection->words.count)
        search_groups(selection, database);
    if ((selection->words.count && !search_crashes(selection)) ||
        (query->new_in && !selection_mark_versions(selection)))
        database_fail_for_memory(database);
    return !database->failure.kind;
}

void selection_deinit(struct selection *selection)
{
    search_words_deinit(&selection->words);
    free(selection->bugs.items);
    free(selection->has_labels);
}

bool selection_has_bug(const struct selection *selection, const struct bug *bug)
{
    uint32_t all_words = (uint32_t)((1ULL << selection->words.count) - 1);

    return bug->head && bug->matching.count && (bug->words & all_words) == all_words &&
           (!selection->query->new_in || (bug->is_in_version && !bug->is_in_older_version));
}
