/* Answers to questions about addresses and names. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

/* {"schema", "results", "warnings"}. A query gives one result for each match, or one with "error".
 */
json_object *lookup_build(struct inquest_process *process, char *const *queries, size_t count);
