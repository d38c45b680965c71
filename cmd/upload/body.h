/* A report as it may leave the host. */
#pragma once

#include "lib/base/buffer.h"
#include "report/shareable.h"

/* What report_shareable() allows. False when out of memory. */
bool upload_body_serialize(json_object *report, struct share_options share, struct buffer *json);
