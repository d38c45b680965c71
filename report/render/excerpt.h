/* A few lines of source around a frame. */
#pragma once

#include "report/frame.h"
#include "report/render/terminal.h"

/* For a frame with a file and a line. False, with nothing written, if the file that was compiled is
 * not at hand. */
bool excerpt_write(const struct terminal *terminal, struct inquest_session *session,
                   json_object *report, const struct frame *frame);
