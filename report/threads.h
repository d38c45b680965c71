/* The report's threads, with their registers and frames. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

/* The thread with the index `crashed` comes first. NULL when out of memory. */
json_object *report_build_threads(struct inquest_process *process, size_t crashed);
