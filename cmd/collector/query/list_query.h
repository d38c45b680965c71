/* What a list of groups, or of a group's reports, is to hold. */
#pragma once

#include "cmd/collector/bugs/state.h"
#include "report/labels.h"

enum list_order { ORDER_COUNT, ORDER_LAST_SEEN, ORDER_FIRST_SEEN, ORDERS };

/* As the parameter `sort` has them. */
extern const char *const list_order_names[ORDERS];

/* The texts are the request's parameters, and NULL where one is absent or empty. */
struct list_query {
    const char *search; /* words that must all be found; never NULL */
    enum list_order order;
    int64_t limit, offset;
    const char *state, *new_in; /* these two are asked of a bug */
    /* One and the same crash must meet all of these. */
    const char *program, *host, *version, *since, *until, *labels[MAX_LABELS + 1];

    /* The meaning of `state`, `since` and `until`. */
    unsigned states; /* a bit for each enum bug_state */
    int64_t earliest, latest;
};

/* Holds everything. */
#define WHOLE_LIST ((struct list_query){.search = "", .states = ~0U, .latest = INT64_MAX})

static inline bool list_query_filters_crashes(const struct list_query *query)
{
    return query->program || query->host || query->version || query->since || query->until ||
           *query->labels;
}

struct request;

/* Fails the request if a parameter is wrong. `limit` is the default. */
bool list_query_read(struct list_query *query, struct request *request, int64_t limit);
