/* How a group is named wherever several are listed. */
#pragma once

#include "cmd/collector/pages/links.h"
#include "report/render/phrases.h"

/* Its condition or exception type, and its callers. It may be empty. */
struct sentence bug_distinction(json_object *group);
/* Its state, unless that is open, and whether it is new. */
void bug_write_badges(FILE *out, json_object *group);
/* "shop and 2 others" */
void bug_write_programs(FILE *out, json_object *group);

/* A table's cell for one of `groups`. Its link carries `query`; with NULL there is no link. */
void bug_write_cell(FILE *out, json_object *group, json_object *groups,
                    const struct list_query *query);
