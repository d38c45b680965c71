/* POST /api/v1/reports */
#pragma once

#include "cmd/collector/http/request.h"

/* What the headers alone can show. Fails the request if they rule the report out. */
bool intake_admit(struct request *request);
void intake_receive(struct request *request);
