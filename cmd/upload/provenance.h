/* Where and when a report's crash happened, and to which build, for the collector and for Sentry.
 */
#pragma once

#include "report/json_value.h"

/* These give NULL for what is unknown. */
const char *provenance_host(json_object *report);
/* The release that its labels name, else the program's package version, else its build-id. */
const char *provenance_version(json_object *report);

/* The report's own `time`, unless it has none or one after `latest`. */
int64_t provenance_time(json_object *report, int64_t latest);
