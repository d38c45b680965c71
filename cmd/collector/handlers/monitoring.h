/* /healthz, and /metrics in Prometheus's text format. */
#pragma once

#include "cmd/collector/http/request.h"

void monitoring_health(struct request *request);
void monitoring_metrics(struct request *request);
