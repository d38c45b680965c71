#include "cmd/collector/query/new_in_version.h"

#include <ctype.h>
#include <string.h>

/* As 1.10 or v2-rc1, and unlike a build-id or a commit's hash. */
static bool is_numbered(const char *version)
{
    enum { SHORTEST_HASH = 7 };
    size_t length = strlen(version);

    return isdigit((unsigned char)version[*version == 'v']) &&
           !(length >= SHORTEST_HASH && is_hex(version, length));
}

/* 2.0-rc1 and 2.0~beta come before 2.0, though 2.0-1 comes after it. */
static bool is_preview_of(const char *preview, const char *version)
{
    size_t length = strlen(version);

    return strncmp(preview, version, length) == 0 &&
           (preview[length] == '~' ||
            isalpha((unsigned char)preview[length + (preview[length] == '-')]));
}

static bool has_lower_number(const char *version, const char *other)
{
    version += *version == 'v';
    other += *other == 'v';
    return is_preview_of(version, other) ||
           (!is_preview_of(other, version) && strverscmp(version, other) < 0);
}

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
        const char *version = index->texts.items[i].text;
        is_older[i] =
            first[i] && (is_numbered(version) && is_numbered(name) ? has_lower_number(version, name)
                                                                   : first[i] < first[wanted]);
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
