#pragma once

#include "report/frame.h"

/* Is the frame in a system library, or a language's standard library or runtime? */
bool frame_is_runtime(const struct frame *frame);
