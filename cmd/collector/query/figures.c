#include "cmd/collector/query/figures.h"

#include <string.h>
#include <time.h>

typedef ARRAY(uint32_t) place_list;

struct hit {
    const char *name;
    size_t length;
    int64_t count;
};

typedef ARRAY(struct hit) hit_list;

struct tally {
    const struct crash_index *index;
    uint32_t hour;
    int64_t daily[PLOTTED_DAYS], hourly[PLOTTED_HOURS];
    int64_t *counts;                    /* by text */
    place_list texts[FACET_LABELS + 1]; /* those with a count */
    bool lacks_memory;
};

static struct tally tally_create(const struct crash_index *index)
{
    return (struct tally){index, (uint32_t)(time(NULL) / 3600),
                          .counts = calloc(index->texts.count + 1, sizeof(int64_t))};
}

static void tally_deinit(struct tally *tally)
{
    free(tally->counts);
    for (size_t i = 0; i < LENGTH(tally->texts); i++)
        free(tally->texts[i].items);
}

static inline void tally_add(struct tally *tally, const struct indexed_crash *crash)
{
    uint32_t hours = tally->hour - crash->time / 3600,
             days = tally->hour / 24 - crash->time / 86400;

    if (days < PLOTTED_DAYS)
        tally->daily[PLOTTED_DAYS - 1 - days] += crash->count;
    if (hours < PLOTTED_HOURS)
        tally->hourly[PLOTTED_HOURS - 1 - hours] += crash->count;
    for (enum facet facet = 0; facet <= FACET_LABELS; facet++) {
        uint32_t text = crash->texts[facet];
        if (text && !tally->counts[text])
            tally->lacks_memory |= !ARRAY_PUSH(&tally->texts[facet], text);
        tally->counts[text] += crash->count;
    }
}

/* A group's crashes lie far apart, so most of the time would go in waiting for memory. */
static void tally_add_all(struct tally *tally, const place_list *places)
{
    enum { AHEAD = 24 };
    const struct indexed_crash *crashes = tally->index->crashes.items;

    for (size_t i = 0; i < places->count; i++) {
        if (i + AHEAD < places->count) {
            __builtin_prefetch(&crashes[places->items[i + AHEAD]].time);
            __builtin_prefetch(&crashes[places->items[i + AHEAD]].texts[FACET_LABELS]);
        }
        tally_add(tally, &crashes[places->items[i]]);
    }
}

static void tally_clear(struct tally *tally)
{
    memset(tally->daily, 0, sizeof tally->daily);
    memset(tally->hourly, 0, sizeof tally->hourly);
    for (size_t i = 0; i < LENGTH(tally->texts); i++) {
        ARRAY_FOR_EACH (text, &tally->texts[i])
            tally->counts[*text] = 0;
        tally->texts[i].count = 0;
    }
}

static int compare_names(const void *a, const void *b)
{
    const struct hit *one = a, *other = b;

    return strncmp(one->name, other->name,
                   one->length < other->length ? one->length : other->length)
               ?: COMPARE(one->length, other->length);
}

static int compare_hits(const void *a, const void *b)
{
    const struct hit *one = a, *other = b;

    return COMPARE(other->count, one->count) ?: compare_names(a, b);
}

/* Sets of labels share labels. */
static void join_equal_hits(hit_list *hits)
{
    size_t kept = 0;

    ARRAY_SORT(hits, compare_names);
    ARRAY_FOR_EACH (hit, hits)
        if (kept && compare_names(hit, &hits->items[kept - 1]) == 0)
            hits->items[kept - 1].count += hit->count;
        else
            hits->items[kept++] = *hit;
    hits->count = kept;
}

static json_object *list_commonest(struct tally *tally, enum facet facet)
{
    json_object *list = json_object_new_array();
    hit_list hits = {0};

    ARRAY_FOR_EACH (text, &tally->texts[facet])
        for (const char *name = tally->index->texts.items[*text].text; *name;) {
            size_t length = strcspn(name, facet == FACET_LABELS ? "\n" : "");
            tally->lacks_memory |=
                !ARRAY_PUSH(&hits, (struct hit){name, length, tally->counts[*text]});
            name += length + (name[length] != '\0');
        }
    if (facet == FACET_LABELS)
        join_equal_hits(&hits);
    ARRAY_SORT(&hits, compare_hits);
    for (size_t i = 0; i < hits.count && i < LISTED_HITS; i++) {
        json_object *entry = json_append(list, json_object_new_object());
        AUTO_FREE char *name = strndup(hits.items[i].name, hits.items[i].length);
        json_set_text(entry, "name", name);
        json_set_number(entry, "count", hits.items[i].count);
    }
    free(hits.items);
    return list;
}

static json_object *list_numbers(const int64_t *numbers, size_t count)
{
    json_object *list = json_object_new_array();

    for (size_t i = 0; i < count; i++)
        json_append(list, json_object_new_int64(numbers[i]));
    return list;
}

static void tally_write(struct tally *tally, json_object *object, bool is_detailed)
{
    static const struct {
        const char *list, *count, *only;
    } keys[] = {
        [FACET_HOST] = {"hosts", "host_count", "only_host"},
        [FACET_VERSION] = {"versions", "version_count", "only_version"},
        [FACET_PROGRAM] = {"programs", "program_count"},
        [FACET_LABELS] = {"labels"},
    };

    json_set(object, "daily", list_numbers(tally->daily, PLOTTED_DAYS));
    if (is_detailed)
        json_set(object, "hourly", list_numbers(tally->hourly, PLOTTED_HOURS));
    for (enum facet facet = 0; facet <= FACET_LABELS; facet++) {
        const place_list *texts = &tally->texts[facet];
        if (keys[facet].count)
            json_set_number(object, keys[facet].count, (int64_t)texts->count);
        if (keys[facet].only && texts->count == 1)
            json_set_text(object, keys[facet].only, tally->index->texts.items[*texts->items].text);
        if (is_detailed)
            json_set(object, keys[facet].list, list_commonest(tally, facet));
    }
}

bool figures_add_to_groups(const struct selection *selection, json_object *groups,
                           const uint32_t *heads, bool is_detailed)
{
    const struct crash_index *index = selection->index;
    size_t count = json_count(groups);
    CLEANUP(tally_deinit) struct tally tally = tally_create(index);
    AUTO_FREE place_list *crashes = calloc(count + 1, sizeof *crashes);
    AUTO_FREE uint32_t *rows = calloc(selection->bugs.count, sizeof *rows); /* by head, from 1 */

    if (!tally.counts || !crashes || !rows)
        return false;
    for (size_t i = 0; i < count; i++)
        rows[heads[i]] = (uint32_t)i + 1;
    for (uint32_t i = 0; count && i < index->crashes.count; i++) {
        uint32_t row = rows[selection_bug_of(selection, index->crashes.items[i].group)->head];
        if (row)
            tally.lacks_memory |= !ARRAY_PUSH(&crashes[row - 1], i);
    }
    for (size_t i = 0; i < count; i++) {
        tally_add_all(&tally, &crashes[i]);
        tally_write(&tally, json_object_array_get_idx(groups, i), is_detailed);
        tally_clear(&tally);
        free(crashes[i].items);
    }
    return !tally.lacks_memory;
}

bool figures_add_to_totals(const struct crash_index *index, json_object *totals)
{
    CLEANUP(tally_deinit) struct tally tally = tally_create(index);

    if (!tally.counts)
        return false;
    ARRAY_FOR_EACH (crash, &index->crashes)
        tally_add(&tally, crash);
    tally_write(&tally, totals, true);
    return !tally.lacks_memory;
}

struct program_figures {
    const char *name;
    int64_t crashes, groups[BUG_STATES + 1];
};

json_object *figures_by_program(const struct selection *selection, size_t limit)
{
    const struct crash_index *index = selection->index;
    AUTO_FREE struct program_figures *programs = calloc(limit + 1, sizeof *programs);
    AUTO_FREE uint32_t *rows = calloc(index->texts.count, sizeof *rows); /* by text */
    CLEANUP(table_deinit) struct table counted = {0};                    /* rows with bugs */
    size_t count = 0;

    if (!programs || !rows)
        return NULL;
    ARRAY_FOR_EACH (crash, &index->crashes) {
        struct bug *bug = selection_bug_of(selection, crash->group);
        uint32_t text = crash->texts[FACET_PROGRAM];
        if (text && !rows[text] && count < limit) {
            rows[text] = (uint32_t)++count;
            programs[count].name = index->texts.items[text].text;
        }
        uint64_t pair = (uint64_t)rows[text] << 32 | bug->head;
        programs[rows[text]].crashes += crash->count;
        if (table_get(&counted, pair))
            continue;
        if (!table_put(&counted, pair, bug))
            return NULL;
        programs[rows[text]].groups[bug->state]++;
    }

    json_object *list = json_object_new_array();
    for (size_t i = !programs[0].crashes; i <= count; i++) {
        json_object *entry = json_append(list, json_object_new_object());
        json_set_text(entry, "name", programs[i].name ?: "");
        json_set_number(entry, "crashes", programs[i].crashes);
        for (enum bug_state state = 0; state < BUG_STATES; state++)
            json_set_number(entry, bug_state_names[state], programs[i].groups[state]);
    }
    return list;
}
