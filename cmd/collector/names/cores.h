/* The slim cores that hosts send, a few for each group. They are kept in the database, so that they
 * come and go with their reports. */
#pragma once

#include "cmd/collector/http/request.h"

/* PUT and GET /api/v1/cores/ID. A core that is not wanted is answered before it is sent. */
bool core_check_headers(struct request *request);
void core_receive(struct request *request);
void serve_core(struct request *request);

/* Gives a group of the API, or one occurrence, its "cores": [{report, time, host, size, command}].
 */
void cores_describe(struct request *request, json_object *owner);

/* Leaves `core` empty if there is none. */
bool cores_read(struct names *names, int64_t occurrence, struct buffer *core,
                struct inquest_error *error);
/* In the writer's transaction: removes those that are over the limits, or whose report has gone. */
void cores_trim(const struct names *names, struct database *database);
