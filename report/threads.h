/* The report's threads, with their registers and frames. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

/* NULL when out of memory. */
json_object *report_build_threads(struct inquest_process *process);

/* Adds `function`, `file`, `line` and `inlined`. */
void report_set_location(json_object *frame, const struct inquest_location *location);
void report_set_rivals(json_object *frame, const struct inquest_names *names);
