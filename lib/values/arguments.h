/* One argument of a frame, by its DWARF. These call dwarf_try() themselves. */
#pragma once

#include "lib/frames/model.h"

/* An argument of the frame's function, counted from 0 as in the source, where `this` is the first.
 * False unless its value is sure. */
bool frame_argument_number(struct frame_model *model, const struct inquest_named_frame *frame,
                           size_t index, uint64_t *number);
/* The same, for an argument of any type that has exactly this size. */
bool frame_argument_bytes(struct frame_model *model, const struct inquest_named_frame *frame,
                          size_t index, void *bytes, size_t size);
