/* The three pages, each from what the catalog gives. */
#pragma once

#include "cmd/collector/database_reader.h"
#include "cmd/collector/document.h"

void page_write_groups(FILE *out, json_object *list, json_object *totals,
                       const struct selection *selection);
/* `example` is the first of the group's listed reports, or has no root. */
void page_write_group(FILE *out, json_object *group, const struct document *example,
                      const struct selection *selection);
void page_write_report(FILE *out, json_object *occurrence, const struct document *report);
