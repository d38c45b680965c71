#include "report/groups/baseline_file.h"

#include "lib/base/error.h"
#include "report/groups/baseline_entry.h"
#include "report/groups/group.h"
#include "report/groups/old_reports.h"
#include "report/json_read.h"
#include "report/signature.h"

static json_object *group_of_entry(json_object *entry)
{
    AUTO_JSON json_object *example = baseline_entry_report(entry);
    json_object *group = json_object_new_object();

    json_set(group, "signature", json_object_get(json_get(example, "signature")));
    json_set(group, "baseline_entry", json_object_get(entry));
    return group;
}

/* A group that an older inquest signed keeps that signature, by which it is matched. */
static void apply_rules(const struct rules *rules, json_object *group)
{
    json_object *example =
        rules->skips.count ? json_set(group, "example", group_example(group)) : NULL;

    if (!example)
        return;
    report_update_signature(example);
    rules_apply(rules, example);
    if (!report_is_old(example))
        json_set(group, "signature", json_object_get(json_get(example, "signature")));
}

static void add_group(struct baseline *baseline, json_object *group, const struct rules *rules)
{
    /* A group that was gone is left out, so that it counts as new if it comes back. */
    if (group_has_status(group, "gone") || group_has_status(group, "expected"))
        return;
    apply_rules(rules, group);
    if (json_object_object_get(baseline->groups, group_hash(group)))
        return;
    baseline->has_old_examples |= signature_is_old(json_get(group, "signature"));
    json_object_object_add(
        baseline->groups, group_hash(group),
        group_stored_form(group, (size_t)json_object_object_length(baseline->groups)));
}

static bool check_entries(json_object *document, struct inquest_error *error)
{
    json_object *entries = json_get(document, "bugs");

    if (json_get_number(document, "baseline") > BASELINE_VERSION)
        return error_set(error, INQUEST_ERROR_UNSUPPORTED, "it is from a newer inquest");
    if (!json_object_is_type(entries, json_type_array))
        return error_set(error, INQUEST_ERROR_DAMAGED, "its \"bugs\" is not a list");
    for (size_t i = 0; i < json_count(entries); i++) {
        json_object *entry = json_object_array_get_idx(entries, i);
        if (!is_hex(json_get_text(entry, "hash"), HASH_LENGTH))
            return error_set(error, INQUEST_ERROR_DAMAGED,
                             "bug %zu has no \"hash\" of %d lower-case hex digits", i + 1,
                             HASH_LENGTH);
        if (json_get_number(entry, "version") < 1)
            return error_set(error, INQUEST_ERROR_DAMAGED, "bug %zu has no \"version\"", i + 1);
        if (json_get_number(entry, "version") > SIGNATURE_VERSION)
            return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                             "its signatures are from a newer inquest");
    }
    return true;
}

bool baseline_read(struct baseline *baseline, const char *path, const struct rules *rules,
                   struct inquest_error *error)
{
    AUTO_JSON json_object *document = json_read_file(path, error);
    bool is_short = json_get(document, "baseline");
    json_object *items = json_get(document, is_short ? "bugs" : "groups");

    if (!document || !(is_short ? check_entries : summary_check)(document, error))
        return false;
    if (!(baseline->groups = json_object_new_object()))
        return error_no_memory(error);
    for (size_t i = 0; i < json_count(items); i++) {
        AUTO_JSON json_object *item = json_object_get(json_object_array_get_idx(items, i));
        AUTO_JSON json_object *group = is_short ? group_of_entry(item) : json_object_get(item);
        add_group(baseline, group, rules);
        json_object_array_put_idx(items, i, NULL);
    }
    return true;
}

void baseline_deinit(struct baseline *baseline)
{
    json_object_put(baseline->groups);
    *baseline = (struct baseline){0};
}
