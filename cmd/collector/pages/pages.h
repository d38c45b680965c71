/* The pages, each from what the database reader gives. */
#pragma once

#include "cmd/collector/http/access.h"
#include "cmd/collector/partial_report.h"

/* Values for list_query.states. */
enum {
    UNSETTLED_STATES = 1U << BUG_OPEN | 1U << BUG_REGRESSED,
    EVERY_STATE = (1U << BUG_STATES) - 1,
};
#define EVERY_STATE_NAME "open,fixed,ignored,regressed"

/* What a page depends on besides the database. */
struct visitor {
    enum change_access changes;
    bool has_tokens;
    struct own_url own_url;
    int64_t deleted; /* how many reports the form that led here has deleted */
};

void page_write_groups(FILE *out, json_object *list, json_object *totals,
                       const struct list_query *query, const struct visitor *visitor);
/* `example` is the first of the group's listed reports, or has no root. The group's
 * `merge_targets` are suggested in its form. */
void page_write_group(FILE *out, json_object *group, const struct partial_report *example,
                      const struct list_query *query, const struct visitor *visitor);
/* For a group whose crashes have all moved to several others. */
void page_write_split_group(FILE *out, const char *hash, json_object *successors);
void page_write_successor_list(FILE *out, json_object *successors);
/* `report` is NULL if it has expired. */
void page_write_report(FILE *out, json_object *occurrence, const struct partial_report *report,
                       const struct visitor *visitor);
