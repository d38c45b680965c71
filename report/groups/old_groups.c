#include "report/groups/old_groups.h"

#include "lib/base/array.h"
#include "report/groups/likeness.h"
#include "report/groups/old_reports.h"
#include "report/groups/render.h"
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

json_object *old_groups_find_homes(json_object *groups)
{
    AUTO_JSON json_object *homes = json_object_new_object();
    AUTO_FREE struct candidate *candidates = NULL;
    size_t count = 0;

    if (!homes)
        return NULL;
    json_object_object_foreach (groups, old_key, old)
        if (strchr(old_key, '/'))
            json_object_object_add(homes, old_key, json_object_get(json_get(old, "example")));
    if (json_object_object_length(homes) &&
        !(candidates = calloc(json_object_object_length(groups), sizeof *candidates)))
        return NULL;
    json_object_object_foreach (groups, hash, group)
        if (candidates && !strchr(hash, '/')) {
            candidates[count].outline = outline_of(json_get(group, "example"));
            snprintf(candidates[count++].hash, sizeof candidates->hash, "%s", hash);
        }
    json_object_object_foreach (homes, key, example) {
        struct outline outline = outline_of(example);
        bool is_lumped =
            json_get_number(json_get(example, "signature"), "version") != SIGNATURE_VERSION;
        const char *home = is_lumped ? NULL : outline_choose(&outline, candidates, count);
        if (home && json_get_flag(example, stands_for_others) &&
            !signature_names_same_bug(
                json_get(example, "signature"),
                json_get(json_get(json_get(groups, home), "example"), "signature")))
            home = NULL;
        json_object_object_add(homes, key, json_text(home ?: group_hash(example)));
    }
    return json_object_get(homes);
}

json_object *old_group_example(json_object *group)
{
    json_object *example = json_get(group, "example"), *signature = json_get(group, "signature");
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
