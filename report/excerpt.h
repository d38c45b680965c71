/* A few lines of source around a frame. */
#pragma once

#include "lib/inquest.h"
#include "report/terminal.h"

/* False, with nothing written, if the file is not at hand or has no such line. */
bool excerpt_write(const struct terminal *terminal, struct inquest_session *session,
                   const char *path, long line);
