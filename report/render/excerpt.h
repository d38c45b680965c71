/* A few lines of source around a frame. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"
#include "report/render/terminal.h"

/* For a frame with a file and a line. False, with nothing written, if the file that was compiled is
 * not at hand. */
bool excerpt_write(const struct terminal *terminal, struct inquest_session *session,
                   json_object *report, json_object *frame);
