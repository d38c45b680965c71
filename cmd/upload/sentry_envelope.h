/* Sentry's envelope protocol. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/inquest.h"
#include "report/json_value.h"

#include <time.h>

enum { SENTRY_DEFAULT_HOLD = 60 };

/* One event, with as much of the report as Sentry's size limits allow. */
bool sentry_envelope(json_object *report, time_t spooled, struct buffer *envelope,
                     struct inquest_error *error);

/* For how many seconds an X-Sentry-Rate-Limits header bars crash events. */
double sentry_rate_limit(const char *header);
