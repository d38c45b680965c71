/* Runs a variable's DWARF expression in a frame. */
#pragma once

#include "lib/dwarf/expression.h"
#include "lib/values/frame.h"

/* Has the evaluation that is under way run into a limit? Then what failed within it may not have,
 * had it been asked for by itself. */
bool evaluation_is_cut_short(const struct frame_model *model);

/* `code` is all or part of the location's. `pushed` may be NULL. */
enum missing frame_evaluate(struct value_frame *frame, const struct location *location,
                            struct bytes code, const uint64_t *pushed, struct typed_number *result);
