#include "report/groups/tally.h"

#include "report/groups/baseline_entry.h"
#include "report/groups/expected.h"
#include "report/groups/group.h"
#include "report/groups/old_groups.h"
#include "report/groups/old_reports.h"
#include "report/groups/tests.h"

#include <string.h>
#include <xxhash.h>

enum { MAX_REPEATS = 1000 * 1000 * 1000 };

bool tally_init(struct tally *tally)
{
    *tally = (struct tally){.seen = json_object_new_object(), json_object_new_object()};
    for (size_t i = 0; i < GAP_KINDS; i++)
        if (!(tally->gaps[i] = json_object_new_object()))
            return false;
    return tally->seen && tally->unchecked;
}

void tally_crash_deinit(struct tally_crash *crash)
{
    free(crash->source);
    free(crash->id);
}

static void group_destroy(struct tally_group *group)
{
    ARRAY_FOR_EACH (crash, &group->crashes)
        tally_crash_deinit(crash);
    free(group->crashes.items);
    ARRAY_FOR_EACH (copy, &group->copies)
        tally_crash_deinit(copy);
    free(group->copies.items);
    tally_crash_deinit(&group->example_origin);
    json_object_put(group->example);
    json_object_put(group->signature);
    json_object_put(group->baseline_entry);
    json_object_put(group->tests);
    free(group->key);
    free(group);
}

void tally_deinit(struct tally *tally)
{
    for (size_t i = 0; i < tally->groups.capacity; i++)
        if (tally->groups.slots[i].value)
            group_destroy(tally->groups.slots[i].value);
    table_deinit(&tally->groups);
    json_object_put(tally->seen);
    json_object_put(tally->unchecked);
    json_object_put(tally->expected);
    for (size_t i = 0; i < GAP_KINDS; i++)
        json_object_put(tally->gaps[i]);
}

static uint64_t hash_key(const char *key)
{
    return XXH3_64bits(key, strlen(key));
}

struct tally_group *tally_find(const struct tally *tally, const char *key)
{
    struct tally_group *group = table_get(&tally->groups, hash_key(key));
    return group && group->crashes.count ? group : NULL;
}

static struct tally_group *group_for(struct tally *tally, const char *key)
{
    struct tally_group *group = table_get(&tally->groups, hash_key(key));

    if (group || !(group = calloc(1, sizeof *group)))
        return group;
    if ((group->key = strdup(key)) && table_put(&tally->groups, hash_key(key), group))
        return group;
    group_destroy(group);
    return NULL;
}

bool tally_wants_example(const struct tally *tally, const char *hash,
                         const struct tally_crash *crash)
{
    const struct tally_group *group = tally_find(tally, hash);

    return tally->keeps_baseline_entries || !group || !group->example ||
           compare_tally_examples(crash, &group->example_origin) <= 0;
}

int compare_tally_crashes(const void *left, const void *right)
{
    const struct tally_crash *a = left, *b = right;
    return strcmp(a->source, b->source) ?: strcmp(a->id, b->id);
}

int compare_tally_examples(const struct tally_crash *a, const struct tally_crash *b)
{
    return COMPARE(crash_time_is_recorded(&b->time), crash_time_is_recorded(&a->time))
               ?: compare_tally_crashes(a, b);
}

/* Both texts are NULL if there is no memory. */
static struct tally_crash crash_of(const char *source, const char *id)
{
    AUTO_JSON json_object *valid = json_text(source);
    struct tally_crash crash = {valid ? strdup(json_object_get_string(valid)) : NULL, strdup(id)};

    if (crash.source && crash.id)
        return crash;
    tally_crash_deinit(&crash);
    return (struct tally_crash){0};
}

static void replace(json_object **place, json_object *value)
{
    json_object_put(*place);
    *place = value;
}

/* An old report is the example only if there is no other. */
static void offer_example(const struct tally *tally, struct tally_group *group, json_object *report)
{
    json_object *signature = json_get(report, "signature");
    struct tally_crash origin =
        crash_of(json_get_text_or(report, "source", ""), json_get_text_or(report, "id", ""));

    origin.time = crash_time_of(report);
    if (!origin.id ||
        (group->example && (COMPARE(signature_is_old(signature), signature_is_old(group->signature))
                                ?: compare_tally_examples(&origin, &group->example_origin)) >= 0))
        return tally_crash_deinit(&origin);
    tally_crash_deinit(&group->example_origin);
    group->example_origin = origin;
    replace(&group->example, group_stored_form(report, tally->groups.count));
    replace(&group->signature, json_object_get(signature));
}

/* Which crash is the example depends on process ids and file names, and a baseline must not. */
static void offer_baseline_entry(const struct tally *tally, struct tally_group *group,
                                 json_object *entry)
{
    AUTO_JSON json_object *kept = json_expanded(group->baseline_entry);

    if (entry && (!kept || baseline_entry_compare(entry, kept) < 0))
        replace(&group->baseline_entry, group_stored_form(entry, tally->groups.count));
}

void tally_add(struct tally *tally, const char *hash, const struct tally_crash *seen,
               json_object *report)
{
    AUTO_FREE char *key = NULL;

    if (asprintf(&key, "%s%s%s", seen->id, seen->is_copy ? "+" : "=", seen->source) < 0 ||
        json_object_object_get_ex(tally->seen, key, NULL))
        return;
    json_object_object_add(tally->seen, key, NULL);
    if (json_get_text(report, "expected"))
        return expected_set_add(&tally->expected, expected_crash_of_report(report));

    struct tally_group *group =
        group_for(tally, report && report_is_old(report) ? old_group_key(report).text : hash);
    struct tally_crash crash = crash_of(seen->source, seen->id);
    crash.repeats = seen->repeats > 0 && seen->repeats <= MAX_REPEATS ? seen->repeats : 0;
    crash.time = seen->time;
    crash.is_copy = seen->is_copy;
    if (!group || !crash.id || !ARRAY_PUSH(&group->crashes, crash))
        return tally_crash_deinit(&crash);
    if (!report)
        return;
    test_set_add(&group->tests, report_shareable_test(report));
    offer_example(tally, group, report);
    AUTO_JSON json_object *entry = tally->keeps_baseline_entries ? baseline_entry_of(report) : NULL;
    offer_baseline_entry(tally, group, entry);
}

void tally_merge_groups(struct tally *tally, const char *from, const char *to)
{
    struct tally_group *old = tally_find(tally, from), *target = old ? group_for(tally, to) : NULL;

    if (!target)
        return;
    ARRAY_FOR_EACH (crash, &old->crashes)
        if (!ARRAY_PUSH(&target->crashes, *crash))
            tally_crash_deinit(crash);
    AUTO_JSON json_object *example = json_expanded(old->example);
    AUTO_JSON json_object *entry = json_expanded(old->baseline_entry);
    test_set_merge(&target->tests, old->tests);
    offer_example(tally, target, example);
    offer_baseline_entry(tally, target, entry);
    /* The table cannot forget a key, so the group stays there, empty. */
    free(old->crashes.items);
    old->crashes = (__typeof__(old->crashes)){0};
    replace(&old->example, NULL);
}

void tally_add_report(struct tally *tally, json_object *report)
{
    struct tally_crash crash = {(char *)json_get_text_or(report, "source", ""),
                                (char *)json_get_text_or(report, "id", ""),
                                json_get_number(report, "repeats"), crash_time_of(report)};

    tally_add(tally, json_get_text_or(json_get(report, "signature"), "hash", ""), &crash, report);
}

void tally_add_gap(struct tally *tally, enum gap_kind kind, const char *path, const char *reason,
                   bool fails_gate)
{
    AUTO_JSON json_object *entry = json_object_new_object();

    json_set_text(entry, "path", path);
    json_set_text(entry, gap_forms[kind].reason_key, reason);
    json_set_flag(entry, "fails_gate", fails_gate);
    const char *key = json_get_text(entry, "path");
    json_object *other = key ? json_get(tally->gaps[kind], key) : NULL;
    /* Of two for one path, the one that fails the gate stays, or else the first by its reason. */
    int order = COMPARE(json_get_flag(other, "fails_gate"), fails_gate);
    if (!order && other)
        order = strcmp(reason, json_get_text_or(other, gap_forms[kind].reason_key, ""));
    if (key && order <= 0)
        json_object_object_add(tally->gaps[kind], key, json_object_get(entry));
}

void tally_add_failure(struct tally *tally, const char *path, const char *error)
{
    tally_add_gap(tally, GAP_FAILURE, path, error, false);
}

void tally_add_excluded(struct tally *tally, const char *path)
{
    tally_add_gap(tally, GAP_EXCLUDED, path, "it matches --exclude", false);
}

void tally_add_shard(struct tally *tally, unsigned number, unsigned count)
{
    char name[32];

    snprintf(name, sizeof name, "%u/%u", number, count);
    tally_add_gap(tally, GAP_SHARD, name, "this shard was read, but not all of the others", false);
}

static void add_crashes_of(struct tally *tally, json_object *group)
{
    json_object *cores = json_get(group, "cores"), *ids = json_get(group, "ids"),
                *times = json_get(group, "times"), *copies = json_get(group, "copies");
    AUTO_JSON json_object *example = old_group_example(group);

    for (size_t i = 0; i < json_count(cores); i++) {
        json_object *time = i < json_count(times) ? json_object_array_get_idx(times, i) : NULL;
        struct tally_crash crash = {
            (char *)json_text_at(cores, i), (char *)json_text_at(ids, i),
            json_get_number(json_get(group, "repeats"), json_text_at(ids, i)),
            crash_time_from(json_object_get_int64(time),
                            json_text_at(json_get(group, "time_sources"), i))};
        tally_add(tally, group_hash(group), &crash, example);
    }
    JSON_FOR_EACH (copy, copies)
        tally_add(tally, group_hash(group),
                  &(struct tally_crash){(char *)json_get_text_or(copy, "path", ""),
                                        (char *)json_get_text_or(copy, "id", ""), .is_copy = true},
                  example);
}

void tally_add_summary(struct tally *tally, json_object *summary)
{
    json_object *groups = json_get(summary, "groups");

    JSON_FOR_EACH (group, groups) {
        if (group_has_status(group, "unchecked"))
            json_object_object_add(tally->unchecked, group_hash(group), json_object_get(group));
        add_crashes_of(tally, group);
        struct tally_group *target = tally_find(tally, group_hash(group));
        if (target)
            test_set_add_listed(&target->tests, group);
    }
    json_object *expected = json_get(summary, "expected");
    JSON_FOR_EACH (entry, expected)
        expected_set_add(&tally->expected, expected_crash_read(entry));
    for (enum gap_kind kind = 0; kind < GAP_KINDS; kind++) {
        json_object *entries = json_get(summary, gap_forms[kind].key);
        JSON_FOR_EACH (entry, entries)
            tally_add_gap(tally, kind, json_get_text_or(entry, "path", ""),
                          json_get_text_or(entry, gap_forms[kind].reason_key, ""),
                          json_get_flag(entry, "fails_gate"));
    }
    tally->commands += json_get_number(summary, "commands");
    tally->passed_over += json_get_number(summary, "passed_over");
}
