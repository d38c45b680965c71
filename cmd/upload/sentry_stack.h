/* A thread's frames as Sentry's `stacktrace`. */
#pragma once

#include "report/json_value.h"

/* The frames are outermost first. If there are more than `allowed`, the middle is left out. The
 * start of each module that a frame is in becomes a key of `used_modules`. NULL for a thread with
 * no frames, since Sentry refuses an empty stack. */
json_object *sentry_stack(json_object *thread, size_t allowed, json_object *used_modules);
