/* What the uploader and the collector agree on. */
#pragma once

#define REPORTS_PATH "/api/v1/reports"
#define SYMBOLS_PATH "/api/v1/symbols/" /* and a build-id */
#define CORES_PATH "/api/v1/cores/"     /* and a report's id */
/* A request's header: for how many seconds the report has waited in the spool. An age, unlike a
 * date, is right even if the host's clock is not. */
#define AGE_HEADER "Inquest-Age"
