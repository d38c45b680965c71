/* Where and when a report's crash happened, and to which build, as both protocols tell it. */
#pragma once

#include "report/json_value.h"

/* A request's header: for how many seconds the report has waited in the spool. An age, unlike a
 * date, is right even if the host's clock is not. */
#define AGE_HEADER "Inquest-Age"
#define REPORTS_PATH "/api/v1/reports"

/* These give NULL for what is unknown. */
const char *provenance_host(json_object *report);
/* The program's package version, else its build-id. */
const char *provenance_version(json_object *report);

/* The report's own `time`, unless it has none or one after `latest`. */
int64_t provenance_time(json_object *report, int64_t latest);
