/* The three pages, each from what the catalog gives. */
#pragma once

#include "report/collector/catalog.h"

void page_write_groups(FILE *out, json_object *list, json_object *totals,
                       const struct selection *selection);
/* `example` is the first of the group's listed reports, or NULL. */
void page_write_group(FILE *out, json_object *group, json_object *example,
                      const struct selection *selection);
void page_write_report(FILE *out, json_object *occurrence, json_object *report);
