/* /healthz, and /metrics in Prometheus's text format. */
#pragma once

#include "cmd/collector/exchange.h"

void monitoring_health(struct exchange *exchange);
void monitoring_metrics(struct exchange *exchange);
