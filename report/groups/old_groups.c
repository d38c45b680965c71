#include "report/groups/old_groups.h"

#include "lib/base/array.h"
#include "report/groups/old_reports.h"
#include "report/groups/render.h"
#include "report/signature.h"

#include <inttypes.h>
#include <xxhash.h>

static struct outline outline_of(json_object *report)
{
    return outline_read(report, json_get(report, "signature"));
}

struct old_group_key old_group_key(json_object *report)
{
    struct outline outline = outline_of(report);
    struct old_group_key key;

    snprintf(key.text, sizeof key.text, "%.16s/%016" PRIx64, group_hash(report),
             XXH3_64bits(&outline, outline_size(&outline)));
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
        json_object_object_add(homes, key, json_text(home ?: group_hash(example)));
    }
    return json_object_get(homes);
}

json_object *old_group_example(json_object *group)
{
    json_object *example = json_get(group, "example"), *signature = json_get(group, "signature");
    AUTO_JSON json_object *copy = NULL;

    if (json_get_number(signature, "version") == SIGNATURE_VERSION || !example ||
        json_object_deep_copy(example, &copy, NULL) != 0)
        return json_object_get(example);
    report_update_signature(copy);
    return json_object_get(json_count(json_get(group, "cores")) == 1 ||
                                   signature_names_same_bug(signature, json_get(copy, "signature"))
                               ? copy
                               : example);
}
