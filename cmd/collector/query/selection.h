/* The crashes and the bugs that a query asks for. */
#pragma once

#include "cmd/collector/query/crash_index.h"
#include "cmd/collector/query/list_query.h"
#include "cmd/collector/query/search_words.h"

struct crash_span {
    int64_t count;
    uint32_t first_seen, last_seen;
};

struct bug {
    uint32_t head; /* the number of the group that stands for this one; 0 if there is no group */
    /* The rest is filled in for heads. */
    enum bug_state state;
    struct crash_span all, matching;
    uint32_t words; /* a bit for each of the search's that has been found */
    bool is_in_version, is_in_older_version; /* than `new_in` */
};

struct selection {
    const struct crash_index *index;
    const struct list_query *query;
    struct search_words words;
    ARRAY(struct bug) bugs; /* by group number */
    uint32_t wanted[FACET_LABELS];
    bool *has_labels; /* by text, if the query asks for any */
};

/* False if the database has failed, as it does for want of memory. */
bool selection_init(struct selection *selection, struct database *database,
                    const struct crash_index *index, const struct list_query *query);
void selection_deinit(struct selection *selection);

static inline struct bug *selection_bug_of(const struct selection *selection, uint32_t group)
{
    struct bug *bugs = selection->bugs.items;

    return &bugs[group < selection->bugs.count ? bugs[group].head : 0];
}

static inline bool selection_has_crash(const struct selection *selection,
                                       const struct indexed_crash *crash)
{
    for (enum facet facet = 0; facet < FACET_LABELS; facet++)
        if (selection->wanted[facet] && selection->wanted[facet] != crash->texts[facet])
            return false;
    return crash->time >= selection->query->earliest && crash->time <= selection->query->latest &&
           (!selection->has_labels || selection->has_labels[crash->texts[FACET_LABELS]]);
}

/* Whatever its state. */
bool selection_has_bug(const struct selection *selection, const struct bug *bug);

/* The first and the last id that start with the search's digits. */
struct id_range {
    char first[ID_LENGTH + 1], last[ID_LENGTH + 1];
} id_range_of(const struct search_words *words);
