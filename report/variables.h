/* The frames' arguments and locals. A report has them only on request: they are the program's data.
 */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

enum values_scope { VALUES_NONE, VALUES_FIRST_THREAD, VALUES_ALL_THREADS };

/* Adds them to a report that report_build() has made of the process, and renews its warnings. */
void report_add_variables(json_object *report, struct inquest_process *process,
                          enum values_scope scope);

/* For a report whose threads have been put in another order since. */
void report_add_first_threads_variables(json_object *report, struct inquest_process *process);

/* A stored variable. Its texts are borrowed, and its members are left in `members`. */
struct variable_fields {
    struct inquest_variable own;
    json_object *members;
};

struct variable_fields variable_read(json_object *stored);
/* NULL when out of memory. */
json_object *variable_write(const struct inquest_variable *variable);
