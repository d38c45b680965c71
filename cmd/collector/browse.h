/* The requests that read reports. Each serves both its page and its JSON. */
#pragma once

#include "cmd/collector/exchange.h"

void browse_groups(struct exchange *exchange);
void browse_group(struct exchange *exchange);
void browse_report(struct exchange *exchange);
