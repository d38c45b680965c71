/* A report as it may leave the host. */
#pragma once

#include "lib/base/buffer.h"
#include "report/json_value.h"

/* What report_shareable() allows, with this host's name if it names none. False when out of
 * memory. */
bool upload_body_serialize(json_object *report, bool with_arguments, struct buffer *json);
