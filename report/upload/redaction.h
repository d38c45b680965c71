/* What a privileged process's report may not take off the host. */
#pragma once

#include "report/json_value.h"

/* Removes its registers, its last words and all that quotes either, and its command line. Any other
 * report is left as it is. */
void redact_if_privileged(json_object *report);
