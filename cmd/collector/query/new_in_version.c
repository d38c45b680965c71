#include "cmd/collector/query/new_in_version.h"

#include "cmd/collector/version_order.h"

/* By time, and then by arrival. */
static uint64_t moment_of(const struct indexed_crash *crash)
{
    return (uint64_t)crash->time << 32 | crash->number;
}

/* Versions without numbers to compare are as old as their first crash, of any bug. */
bool selection_mark_versions(struct selection *selection)
{
    const struct crash_index *index = selection->index;
    const char *name = selection->query->new_in;
    uint32_t wanted = crash_index_find_text(index, FACET_VERSION, name);
    AUTO_FREE uint64_t *first = calloc(index->texts.count, sizeof *first);
    AUTO_FREE bool *is_older = calloc(index->texts.count, sizeof *is_older);

    if (!first || !is_older || wanted == UINT32_MAX)
        return first && is_older;
    ARRAY_FOR_EACH (crash, &index->crashes) {
        uint64_t *moment = &first[crash->texts[FACET_VERSION]];
        if (!*moment || moment_of(crash) < *moment)
            *moment = moment_of(crash);
    }
    for (size_t i = 1; i < index->texts.count; i++) {
        if (!first[i])
            continue;
        enum version_order order = version_compare(index->texts.items[i].text, name);
        is_older[i] =
            order == VERSION_UNORDERED ? first[i] < first[wanted] : order == VERSION_OLDER;
    }
    ARRAY_FOR_EACH (crash, &index->crashes) {
        struct bug *bug = selection_bug_of(selection, crash->group);
        uint32_t version = crash->texts[FACET_VERSION];
        bug->is_in_version |= version == wanted;
        bug->is_in_older_version |=
            version ? version != wanted && is_older[version] : moment_of(crash) < first[wanted];
    }
    return true;
}
