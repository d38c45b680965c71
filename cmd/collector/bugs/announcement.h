/* What the webhook is sent about an event. */
#pragma once

#include "cmd/collector/database/reader.h"

/* The oldest event as the webhook's JSON, or NULL if none is ready. `address` is the collector's,
 * for links. */
json_object *announcement_next(struct database_reader *reader, const char *address,
                               struct inquest_error *error);
