#include "report/groups/old_groups.h"

#include "lib/base/array.h"
#include "report/groups/group.h"
#include "report/groups/likeness.h"
#include "report/groups/old_reports.h"
#include "report/signature.h"

#include <inttypes.h>
#include <xxhash.h>

/* Set on a summary's example, whose group has other cores that nothing more is known of. It is in
 * no output, which has only the fields that may be shared. */
static const char stands_for_others[] = "stands_for_others";

static struct outline outline_of(json_object *report)
{
    return outline_read(report, json_get(report, "signature"));
}

struct old_group_key old_group_key(json_object *report)
{
    struct outline outline = outline_of(report);
    struct old_group_key key;

    snprintf(key.text, sizeof key.text, "%.16s/%016" PRIx64, group_hash(report),
             XXH3_64bits_withSeed(&outline, outline_size(&outline),
                                  json_get_flag(report, stands_for_others)));
    return key;
}

static bool is_old_group(const struct tally_group *group)
{
    return strchr(group->key, '/');
}

typedef ARRAY(struct candidate) candidate_list;

static const char *find_target_hash(const struct tally *tally, const struct tally_group *old,
                                    const candidate_list *candidates)
{
    const char *own = json_get_text_or(old->signature, "hash", "");
    bool may_hold_several_bugs = json_get_number(old->signature, "version") != SIGNATURE_VERSION;

    if (may_hold_several_bugs || !candidates->count)
        return own;
    AUTO_JSON json_object *example = json_expanded(old->example);
    struct outline outline = outline_of(example);
    const char *hash = outline_choose(&outline, candidates->items, candidates->count);
    const struct tally_group *target = hash ? tally_find(tally, hash) : NULL;
    return !target || (json_get_flag(example, stands_for_others) &&
                       !signature_names_same_bug(old->signature, target->signature))
               ? own
               : hash;
}

static bool list_candidates(const struct tally *tally, candidate_list *candidates)
{
    FOR_EACH_TALLY_GROUP (group, tally) {
        if (is_old_group(group))
            continue;
        AUTO_JSON json_object *example = json_expanded(group->example);
        struct candidate candidate = {outline_of(example)};
        snprintf(candidate.hash, sizeof candidate.hash, "%s", group->key);
        if (!ARRAY_PUSH(candidates, candidate))
            return false;
    }
    return true;
}

bool old_groups_merge(struct tally *tally)
{
    AUTO_JSON json_object *targets = json_object_new_object();
    candidate_list candidates = {0};
    bool has_old = false;

    FOR_EACH_TALLY_GROUP (group, tally)
        has_old |= is_old_group(group);
    bool ok = targets && (!has_old || list_candidates(tally, &candidates));
    FOR_EACH_TALLY_GROUP (group, tally)
        if (ok && is_old_group(group))
            json_object_object_add(targets, group->key,
                                   json_text(find_target_hash(tally, group, &candidates)));
    free(candidates.items);
    if (!ok)
        return false;
    json_object_object_foreach (targets, key, hash)
        tally_merge_groups(tally, key, json_object_get_string(hash));
    return true;
}

json_object *old_group_example(json_object *group)
{
    AUTO_JSON json_object *example = group_example(group);
    json_object *signature = json_get(group, "signature");
    AUTO_JSON json_object *copy = NULL;

    if (!example || !report_is_old(example) || json_object_deep_copy(example, &copy, NULL) != 0)
        return json_object_get(example);
    report_update_signature(copy);
    if (json_count(json_get(group, "cores")) <= 1)
        return json_object_get(copy);
    json_set_flag(copy, stands_for_others, true);
    return json_object_get(
        signature_names_same_bug(signature, json_get(copy, "signature")) ? copy : example);
}
