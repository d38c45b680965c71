/* Links and hidden fields that carry a query from one page to the next. */
#pragma once

#include "cmd/collector/query/list_query.h"

#include <stdio.h>

struct filter {
    const char *name, *caption, *value; /* `name` is the parameter's; `value` may be NULL */
};

enum { MAX_FILTERS = 6 + MAX_LABELS + 1 };

struct filter_list {
    struct filter items[MAX_FILTERS];
    size_t count;
};

/* Those that are set, or all that a form offers. The search and the state are not among them. */
struct filter_list filters_of(const struct list_query *query, bool with_unset);

/* Only the filters that choose crashes, which both the list and a group's page take. */
struct list_query query_of_crashes(const struct list_query *query);
struct list_query query_without_filters(const struct list_query *query);

/* Percent-encodes a parameter's name or value. */
void link_write_encoded(FILE *out, const char *text);

/* An href attribute, after a space. An empty `path` is this same page. */
void link_write_href(FILE *out, const char *path, const struct list_query *query);
/* The same, for the first page of this list without one of its filters. */
void link_write_href_without(FILE *out, const struct list_query *query,
                             const struct filter *filter);

/* For a form that is to keep the query. It starts at the first page. */
void link_write_hidden_fields(FILE *out, const struct list_query *query);
