/* One of a summary's groups. */
#pragma once

#include "report/groups/baseline_entry.h"

#include <string.h>

static inline const char *group_title(json_object *group)
{
    return json_get_text_or(json_get(group, "signature"), "title", "");
}

static inline const char *group_hash(json_object *group)
{
    return json_get_text_or(json_get(group, "signature"), "hash", "");
}

static inline bool group_has_status(json_object *group, const char *status)
{
    return strcmp(json_get_text_or(group, "status", ""), status) == 0;
}

/* Does it fail a gate? Without a baseline, every group does. */
static inline bool group_is_new(json_object *group)
{
    return !json_get(group, "status") || group_has_status(group, "new") ||
           group_has_status(group, "unsure");
}

/* A new reference, or NULL. Reading "example" with json_get() would leave it expanded. A bug that
 * is known only from a short baseline has what its entry gives, which has no `id`. */
static inline json_object *group_example(json_object *group)
{
    json_object *example = json_object_object_get(group, "example"),
                *entry = json_get(group, "baseline_entry");
    return example || !entry ? json_expanded(example) : baseline_entry_report(entry);
}

/* A new reference to the value, which is compressed if `count`, the number kept so far, is large.
 */
static inline json_object *group_stored_form(json_object *value, size_t count)
{
    enum { MOST_UNCOMPRESSED = 100 };
    return count > MOST_UNCOMPRESSED ? json_compressed(value) : json_object_get(value);
}
