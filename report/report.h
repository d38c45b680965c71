/* The report as JSON. docs/report.schema.json describes it; every other output is made from it. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

enum { REPORT_SCHEMA = 1 };

/* Unwinds and symbolises every thread. NULL when out of memory. */
json_object *report_build(struct inquest_process *process);

/* Did the crashed process belong to the current user? If not, files that hold the report are
 * private. */
bool report_is_own(json_object *report);
/* Does any frame have variables? Files that hold those are private too. */
bool report_has_values(json_object *report);

void report_set_warnings(json_object *report, struct inquest_process *process);
/* Returns the warning. */
json_object *report_add_warning(json_object *report, const char *code, const char *message);
