#include "report/groups/summary.h"

#include "lib/base/error.h"
#include "report/groups/copies.h"
#include "report/groups/expected.h"
#include "report/groups/old_groups.h"
#include "report/groups/render.h"
#include "report/groups/tests.h"
#include "report/json_read.h"
#include "report/report.h"
#include "report/shareable.h"
#include "report/signature.h"

#include <string.h>

bool summary_check(json_object *summary, struct inquest_error *error)
{
    json_object *groups = json_get(summary, "groups");

    if (!json_object_is_type(groups, json_type_array))
        return error_set(error, INQUEST_ERROR_NOT_A_CORE,
                         "it is JSON, but not the output of 'inquest batch --json'");
    if (!schema_check(summary, error))
        return false;
    JSON_FOR_EACH (group, groups) {
        if (!is_hex(group_hash(group), HASH_LENGTH))
            return error_set(error, INQUEST_ERROR_DAMAGED, "group %zu has no signature hash",
                             group_index + 1);
        if (json_get_number(json_get(group, "signature"), "version") > SIGNATURE_VERSION)
            return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                             "its signatures are from a newer inquest");
    }
    return true;
}

static int sort_groups(const void *left, const void *right)
{
    json_object *a = *(json_object *const *)left, *b = *(json_object *const *)right;
    int order = COMPARE(json_get_number(b, "count"), json_get_number(a, "count"));

    return order ? order : strcmp(group_hash(a), group_hash(b));
}

static int sort_paths(const void *left, const void *right)
{
    return strcmp(json_get_text_or(*(json_object *const *)left, "path", ""),
                  json_get_text_or(*(json_object *const *)right, "path", ""));
}

/* A summary is made to be committed and published. */
static void set_example(json_object *group, size_t place, json_object *report,
                        struct share_options options)
{
    AUTO_JSON json_object *shareable =
        json_object_is_type(report, json_type_object) ? report_shareable(report, options) : NULL;

    json_set(group, "example", group_stored_form(shareable, place));
}

static void set_times(json_object *group, const struct tally_group *found)
{
    const struct crash_time *first = NULL, *last = NULL;

    ARRAY_FOR_EACH (crash, &found->crashes) {
        if (crash->time.seconds && (!first || crash->time.seconds < first->seconds))
            first = &crash->time;
        if (crash->time.seconds && (!last || crash->time.seconds > last->seconds))
            last = &crash->time;
    }
    if (!first || !last)
        return;
    json_set_number(group, "first_seen", first->seconds);
    json_set_text(group, "first_seen_source", *first->source ? first->source : NULL);
    json_set_number(group, "last_seen", last->seconds);
    json_set_text(group, "last_seen_source", *last->source ? last->source : NULL);
    json_object *times = json_set(group, "times", json_object_new_array_ext(1)),
                *sources = json_set(group, "time_sources", json_object_new_array_ext(1));
    ARRAY_FOR_EACH (crash, &found->crashes) {
        json_append(times, json_object_new_int64(crash->time.seconds));
        json_append(sources, json_text(crash->time.source));
    }
}

static void set_copies(json_object *group, struct tally_group *found)
{
    json_object *copies =
        found->copies.count ? json_set(group, "copies", json_object_new_array()) : NULL;

    ARRAY_SORT(&found->copies, compare_tally_crashes);
    ARRAY_FOR_EACH (copy, &found->copies) {
        if (copy > found->copies.items && compare_tally_crashes(copy - 1, copy) == 0)
            continue;
        json_object *entry = json_append(copies, json_object_new_object());
        json_set_text(entry, "path", copy->source);
        json_set_text(entry, "id", copy->id);
    }
}

static json_object *add_group(json_object *groups, struct tally_group *found, const char *status)
{
    AUTO_JSON json_object *repeats = json_object_new_object();
    AUTO_JSON json_object *example = json_expanded(found->example);
    json_object *group = json_append(groups, json_object_new_object());
    int64_t count = 0;

    ARRAY_SORT(&found->crashes, compare_tally_crashes);
    ARRAY_FOR_EACH (crash, &found->crashes) {
        count += 1 + crash->repeats;
        if (repeats && crash->repeats)
            json_object_object_add(repeats, crash->id, json_object_new_int64(crash->repeats));
    }
    json_set(group, "signature", json_object_get(found->signature));
    json_set_number(group, "count", count);
    json_set_text(group, "status", status);
    json_object *cores = json_set(group, "cores", json_object_new_array_ext(1)),
                *ids = json_set(group, "ids", json_object_new_array_ext(1));
    ARRAY_FOR_EACH (crash, &found->crashes) {
        json_append(cores, json_text(crash->source));
        json_append(ids, json_text(crash->id));
    }
    if (count > (int64_t)found->crashes.count)
        json_set(group, "repeats", json_object_get(repeats));
    test_set_write(found->tests, group);
    set_times(group, found);
    set_copies(group, found);
    set_example(group, json_count(groups), example, (struct share_options){0});
    return group;
}

static void add_absent_groups(const struct tally *tally, json_object *absent, const char *status,
                              json_object *groups)
{
    json_object_object_foreach (absent, hash, stored) {
        AUTO_JSON json_object *known = tally_find(tally, hash) ? NULL : json_expanded(stored);
        if (!known)
            continue;
        json_object *entry = json_get(known, "baseline_entry");
        struct tally_group none = {.example =
                                       entry ? NULL : json_object_object_get(known, "example"),
                                   .signature = json_get(known, "signature")};
        json_set(add_group(groups, &none, status), "baseline_entry", json_object_get(entry));
    }
}

/* Are all N there, of the shards that "I/N" is one of? */
static bool has_all_shards(json_object *shards, const char *name)
{
    const char *slash = strchrnul(name, '/');
    long count = *slash ? strtol(slash + 1, NULL, 10) : 0;
    char other[64];

    for (long number = 1; number <= count; number++) {
        snprintf(other, sizeof other, "%ld/%ld", number, count);
        if (!json_get(shards, other))
            return false;
    }
    return count > 0;
}

static void add_gaps(const struct tally *tally, enum gap_kind kind, json_object *summary)
{
    AUTO_JSON json_object *list = json_object_new_array();

    json_object_object_foreach (tally->gaps[kind], path, entry)
        if (kind != GAP_SHARD || !has_all_shards(tally->gaps[kind], path))
            json_append(list, json_object_get(entry));
    if (list)
        json_object_array_sort(list, sort_paths);
    if (json_count(list) || kind == GAP_FAILURE)
        json_set(summary, gap_forms[kind].key, json_object_get(list));
}

json_object *tally_summary(struct tally *tally, const struct baseline *baseline)
{
    AUTO_JSON json_object *summary = json_object_new_object();

    json_set_number(summary, "schema", REPORT_SCHEMA);
    /* Ahead of the groups, so that the start of a file shows it to be a shard's. */
    add_gaps(tally, GAP_SHARD, summary);
    json_object *groups = json_set(summary, "groups", json_object_new_array());
    if (!groups || !old_groups_merge(tally) || !copies_set_aside(tally))
        return NULL;
    FOR_EACH_TALLY_GROUP (found, tally)
        add_group(groups, found, NULL);
    /* An old baseline is matched group by group, so their order must not be chance. */
    json_object_array_sort(groups, sort_groups);
    AUTO_JSON json_object *absent = baseline ? baseline_compare(baseline, groups) : NULL;
    if (baseline && !absent)
        return NULL;
    for (enum gap_kind kind = 0; kind < GAP_SHARD; kind++)
        add_gaps(tally, kind, summary);
    json_set(summary, "expected", expected_set_list(tally->expected));
    json_set_number(summary, "passed_over", tally->passed_over);
    if (tally->commands)
        json_set_number(summary, "commands", tally->commands);

    bool is_complete = summary_is_complete(summary);
    json_set(summary, "complete", json_object_new_boolean(is_complete));
    if (absent || !is_complete)
        add_absent_groups(tally, absent ? absent : tally->unchecked,
                          is_complete ? "gone" : "unchecked", groups);
    json_object_array_sort(groups, sort_groups);
    return json_object_get(summary);
}

void tally_show_values(const struct tally *tally, json_object *summary)
{
    json_object *groups = json_get(summary, "groups");

    JSON_FOR_EACH (group, groups) {
        const struct tally_group *found = tally_find(tally, group_hash(group));
        AUTO_JSON json_object *example = found ? json_expanded(found->example) : NULL;
        if (report_has_values(example))
            set_example(group, group_index, example, (struct share_options){.with_values = true});
    }
}

int64_t summary_count(json_object *summary, const char *status)
{
    json_object *groups = json_get(summary, "groups");
    int64_t count = 0;

    JSON_FOR_EACH (group, groups)
        count += status ? group_has_status(group, status) : json_get_number(group, "count");
    return count;
}

bool summary_has_new_bugs(json_object *summary)
{
    json_object *groups = json_get(summary, "groups");

    JSON_FOR_EACH (group, groups)
        if (group_is_new(group))
            return true;
    return false;
}
