/* POST /api/v1/reports */
#pragma once

#include "cmd/collector/http/request.h"

/* Fails the request, before its body is read, if the headers rule the report out. */
bool intake_check_headers(struct request *request);
void intake_receive(struct request *request);
