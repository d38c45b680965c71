/* The controls that narrow and order the list of groups. */
#pragma once

#include "cmd/collector/pages/links.h"
#include "report/json_value.h"

/* `counts` has the number of groups in each state. */
void filters_write_state_tabs(FILE *out, const struct list_query *query, json_object *counts);
void filters_write_order_tabs(FILE *out, const struct list_query *query);
/* It suggests the names in `totals`. */
void filters_write_form(FILE *out, const struct list_query *query, json_object *totals);
/* Each filter that is set, as a link that removes it. */
void filters_write_chips(FILE *out, const struct list_query *query);
