/* The store over HTTP: for `inquest symbols`, for debuginfod clients, and the list of what it
 * lacks.
 */
#pragma once

#include "cmd/collector/http/request.h"

#define DEBUGINFOD_PATH "/buildid/"

/* GET and PUT /api/v1/symbols/BUILD_ID */
void serve_symbols_held(struct request *request);
bool symbols_check_headers(struct request *request);
void symbols_receive(struct request *request);

/* GET /buildid/BUILD_ID/debuginfo and /buildid/BUILD_ID/executable */
void serve_debuginfod(struct request *request);

/* GET /builds and /api/v1/builds */
void serve_missing_builds(struct request *request);
