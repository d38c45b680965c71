/* POST /api/v1/reports */
#pragma once

#include "cmd/collector/exchange.h"

/* What the headers alone can show. Fails the exchange if they rule the report out. */
bool intake_admit(struct exchange *exchange);
void intake_receive(struct exchange *exchange);
