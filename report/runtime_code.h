#pragma once

#include "report/frame.h"

/* Is the frame of no use in naming a bug? That is one in a runtime or a well-known library, in the
 * program's own way of dying, or that a user's rule has skipped. */
bool frame_is_runtime(const struct frame *frame);
