/* Tells the frames of libraries and runtimes from those of the program itself. */
#pragma once

#include "report/frame.h"

/* Is the frame of no use in naming a bug? That is one in a runtime or a well-known library, in the
 * program's own way of dying, or that a user's rule has skipped. */
bool frame_is_runtime(const struct frame *frame);

/* Is it in Go's runtime, which Go's own tracebacks leave out? They show the standard library. */
bool frame_is_go_runtime(const struct frame *frame);
/* Does it only work for Go's runtime, as the garbage collector's goroutines do? */
bool goroutine_is_go_runtime(json_object *goroutine);
/* A managed runtime's thread, such as a garbage collector, with none of the program's frames. */
bool thread_is_runtimes_own(json_object *thread);
