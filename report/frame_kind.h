/* Which of a report's frames say little about the bug. */
#pragma once

#include "report/json_value.h"

/* Is the frame in a system library, or a language's standard library or runtime? */
bool frame_is_runtime(json_object *frame);

/* Found by scanning the stack, or beyond a frame that was. */
bool frame_is_guess(json_object *frame);
