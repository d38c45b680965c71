#include "report/groups/tally.h"

#include "lib/base/error.h"
#include "report/groups/baseline.h"
#include "report/groups/old_groups.h"
#include "report/groups/old_reports.h"
#include "report/groups/render.h"
#include "report/json_read.h"
#include "report/report.h"
#include "report/shareable.h"
#include "report/signature.h"

#include <string.h>

enum { MAX_REPEATS = 1000 * 1000 * 1000 };

/* A group in the making is {"members": [{"source", "id", "repeats"}...], "example"}. */

bool tally_init(struct tally *tally)
{
    *tally = (struct tally){json_object_new_object(), json_object_new_object(),
                            json_object_new_object()};
    for (size_t i = 0; i < GAP_KINDS; i++)
        if (!(tally->gaps[i] = json_object_new_object()))
            return false;
    return tally->groups && tally->seen && tally->unchecked;
}

void tally_deinit(struct tally *tally)
{
    json_object_put(tally->groups);
    json_object_put(tally->seen);
    json_object_put(tally->unchecked);
    for (size_t i = 0; i < GAP_KINDS; i++)
        json_object_put(tally->gaps[i]);
}

bool tally_wants_example(const struct tally *tally, const char *hash, const char *path)
{
    const char *first = json_get_text(json_get(json_get(tally->groups, hash), "example"), "source");

    return !first || strcmp(path, first) <= 0;
}

static json_object *group_for(struct tally *tally, const char *hash)
{
    json_object *group = json_get(tally->groups, hash);

    if (!group && (group = json_object_new_object())) {
        json_set(group, "members", json_object_new_array());
        json_object_object_add(tally->groups, hash, group);
    }
    return group;
}

static int compare_members(json_object *a, json_object *b)
{
    int order = strcmp(json_get_text_or(a, "source", ""), json_get_text_or(b, "source", ""));
    return order ? order : strcmp(json_get_text_or(a, "id", ""), json_get_text_or(b, "id", ""));
}

/* An old report is the example only if there is no other. */
static void offer_example(json_object *group, json_object *report)
{
    json_object *example = json_get(group, "example");

    if (report && (!example || (COMPARE(report_is_old(report), report_is_old(example))
                                    ?: compare_members(report, example)) < 0))
        json_set(group, "example", json_object_get(report));
}

void tally_add(struct tally *tally, const char *hash, const char *path, const char *id,
               int64_t repeats, json_object *report)
{
    AUTO_FREE char *key = NULL;

    if (asprintf(&key, "%s%s", id, path) < 0 || json_object_object_get_ex(tally->seen, key, NULL))
        return;
    json_object_object_add(tally->seen, key, NULL);

    json_object *group = group_for(
                    tally, report && report_is_old(report) ? old_group_key(report).text : hash),
                *member = json_append(json_get(group, "members"), json_object_new_object());
    json_set_text(member, "source", path);
    json_set_text(member, "id", id);
    if (repeats > 0 && repeats <= MAX_REPEATS)
        json_set_number(member, "repeats", repeats);
    offer_example(group, report);
}

void tally_add_report(struct tally *tally, json_object *report)
{
    tally_add(tally, json_get_text_or(json_get(report, "signature"), "hash", ""),
              json_get_text_or(report, "source", ""), json_get_text_or(report, "id", ""),
              json_get_number(report, "repeats"), report);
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

void tally_add_summary(struct tally *tally, json_object *summary)
{
    json_object *groups = json_get(summary, "groups");

    JSON_FOR_EACH (group, groups) {
        json_object *cores = json_get(group, "cores"), *ids = json_get(group, "ids");
        AUTO_JSON json_object *example = old_group_example(group);
        if (group_has_status(group, "unchecked"))
            json_object_object_add(tally->unchecked, group_hash(group), json_object_get(group));
        for (size_t i = 0; i < json_count(cores); i++)
            tally_add(tally, group_hash(group), json_text_at(cores, i), json_text_at(ids, i),
                      json_get_number(json_get(group, "repeats"), json_text_at(ids, i)), example);
    }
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

static int sort_members(const void *left, const void *right)
{
    return compare_members(*(json_object *const *)left, *(json_object *const *)right);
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

static json_object *build_group(json_object *signature, json_object *members, json_object *example,
                                const char *status)
{
    AUTO_JSON json_object *repeats = json_object_new_object();
    json_object *group = json_object_new_object();
    int64_t count = 0;

    JSON_FOR_EACH (member, members) {
        count += 1 + json_get_number(member, "repeats");
        if (repeats && json_get(member, "repeats"))
            json_object_object_add(repeats, json_get_text_or(member, "id", ""),
                                   json_object_get(json_get(member, "repeats")));
    }
    json_set(group, "signature", json_object_get(signature));
    json_set_number(group, "count", count);
    json_set_text(group, "status", status);
    json_object *cores = json_set(group, "cores", json_object_new_array()),
                *ids = json_set(group, "ids", json_object_new_array());
    if (members)
        json_object_array_sort(members, sort_members);
    JSON_FOR_EACH (member, members) {
        json_append(cores, json_object_get(json_get(member, "source")));
        json_append(ids, json_object_get(json_get(member, "id")));
    }
    if (count > (int64_t)json_count(members))
        json_set(group, "repeats", json_object_get(repeats));
    /* A summary is made to be committed and published. */
    if (json_object_is_type(example, json_type_object))
        json_set(group, "example", report_shareable(example, (struct share_options){0}));
    return group;
}

/* Old reports were kept apart by their outlines, until all the groups that they may join are known.
 */
static bool merge_old_groups(struct tally *tally)
{
    AUTO_JSON json_object *homes = old_groups_find_homes(tally->groups);

    if (!homes)
        return false;
    json_object_object_foreach (homes, key, hash) {
        json_object *old = json_get(tally->groups, key), *members = json_get(old, "members"),
                    *home = group_for(tally, json_object_get_string(hash));
        JSON_FOR_EACH (member, members)
            json_append(json_get(home, "members"), json_object_get(member));
        offer_example(home, json_get(old, "example"));
        json_object_object_del(tally->groups, key);
    }
    return true;
}

static void add_found_groups(const struct tally *tally, json_object *groups)
{
    json_object_object_foreach (tally->groups, hash, group) {
        json_object *example = json_get(group, "example");
        (void)hash;
        json_append(groups, build_group(json_get(example, "signature"), json_get(group, "members"),
                                        example, NULL));
    }
}

static void add_absent_groups(const struct tally *tally, json_object *absent, const char *status,
                              json_object *groups)
{
    json_object_object_foreach (absent, hash, group)
        if (!json_get(tally->groups, hash))
            json_append(groups, build_group(json_get(group, "signature"), NULL,
                                            json_get(group, "example"), status));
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

json_object *tally_summary(struct tally *tally, json_object *baseline)
{
    AUTO_JSON json_object *summary = json_object_new_object();

    json_set_number(summary, "schema", REPORT_SCHEMA);
    /* Ahead of the groups, so that the start of a file shows it to be a shard's. */
    add_gaps(tally, GAP_SHARD, summary);
    json_object *groups = json_set(summary, "groups", json_object_new_array());
    if (!groups || !merge_old_groups(tally))
        return NULL;
    add_found_groups(tally, groups);
    AUTO_JSON json_object *absent = baseline ? baseline_judge(baseline, groups) : NULL;
    if (baseline && !absent)
        return NULL;
    for (enum gap_kind kind = 0; kind < GAP_SHARD; kind++)
        add_gaps(tally, kind, summary);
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
        json_object *example = json_get(json_get(tally->groups, group_hash(group)), "example");
        if (report_has_values(example))
            json_set(group, "example",
                     report_shareable(example, (struct share_options){.with_values = true}));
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
