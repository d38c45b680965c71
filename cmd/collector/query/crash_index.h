/* Every crash in 40 bytes of memory, with each distinct text once. Going through a million takes a
 * few milliseconds, so any mix of filters is exact, and intake keeps no sums for them. */
#pragma once

#include "cmd/collector/database/database.h"
#include "lib/base/array.h"

/* From FACET_LABELS on, the text has a line for each item; after it, it is in lower case. */
enum facet {
    FACET_HOST,
    FACET_VERSION,
    FACET_PROGRAM,
    FACET_LABELS,
    FACET_CONTEXT,
    FACET_STACK,
    FACETS
};

struct indexed_crash {
    uint32_t number, group, time, count;
    uint32_t texts[FACETS]; /* places among the index's texts; 0 is none */
};

struct indexed_text {
    enum facet facet;
    char *text;
};

/* A zeroed one is empty. */
struct crash_index {
    ARRAY(struct indexed_crash) crashes; /* by number */
    ARRAY(struct indexed_text) texts;
    struct table places; /* of the texts, by their hashes */
    int64_t last_change, deletions;
};

/* Makes it agree with what the database's open transaction sees. */
void crash_index_update(struct crash_index *index, struct database *database);
void crash_index_deinit(struct crash_index *index);

/* NULL if there is no such crash. */
struct indexed_crash *crash_index_find(const struct crash_index *index, int64_t number);
/* The place of a host, version or program; UINT32_MAX if no crash has had it. */
uint32_t crash_index_find_text(const struct crash_index *index, enum facet facet, const char *text);
