/* The requests that read reports. Each serves both its page and its JSON. */
#pragma once

#include "cmd/collector/http/request.h"

void serve_group_list(struct request *request);
void serve_group(struct request *request);
void serve_report(struct request *request);
