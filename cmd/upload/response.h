/* What the server's response, or the lack of one, means for the report that was just POSTed. */
#pragma once

#include "cmd/upload/connection.h"

/* 0 if none came. */
long response_status(const struct connection *connection);
/* No secret is in the attempt's message, even if the server quoted one. */
struct attempt response_classify(struct connection *connection, CURLcode result);
