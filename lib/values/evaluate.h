/* Runs a variable's DWARF expression in a frame. */
#pragma once

#include "lib/dwarf/expression.h"
#include "lib/values/frame.h"

/* `code` is all or part of the location's. `pushed` may be NULL. */
enum missing frame_evaluate(struct value_frame *frame, const struct location *location,
                            struct bytes code, const uint64_t *pushed, struct typed_number *result);
