/* The report's threads, with their registers and frames. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

/* The thread with the index `crashed` comes first. NULL when out of memory. */
json_object *report_build_threads(struct inquest_process *process, size_t crashed);
/* NULL if the verdict has none. */
json_object *report_build_recorded_stacks(struct inquest_process *process,
                                          const struct inquest_verdict *verdict);

/* NULL if there are none. */
json_object *report_build_goroutines(struct inquest_process *process);

/* The library's index for one of a report's threads. */
size_t thread_index_in(struct inquest_process *process, json_object *thread);
