/* The pages, each from what the database reader gives. */
#pragma once

#include "cmd/collector/database_reader.h"
#include "cmd/collector/partial_report.h"

void page_write_groups(FILE *out, json_object *list, json_object *totals,
                       const struct list_query *query);
/* `example` is the first of the group's listed reports, or has no root. */
void page_write_group(FILE *out, json_object *group, const struct partial_report *example,
                      const struct list_query *query);
/* For a group that is no more. */
void page_write_split_group(FILE *out, const char *hash, json_object *successors);
void page_write_successor_list(FILE *out, json_object *successors);
void page_write_report(FILE *out, json_object *occurrence, const struct partial_report *report);
