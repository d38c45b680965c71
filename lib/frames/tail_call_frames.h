/* The tail calls on a process's stacks, as frames of the model. */
#pragma once

#include "lib/frames/model.h"

/* Adds to the model's `scratch` those between a machine frame and its callee, `caller[-1]`. */
void add_tail_call_frames(struct frame_model *model, unsigned thread,
                          const struct inquest_frame *caller);
