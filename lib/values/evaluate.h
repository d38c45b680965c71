/* Runs a variable's DWARF expression in a frame. */
#pragma once

#include "lib/dwarf/expression.h"
#include "lib/values/frame.h"

/* Has the evaluation that is under way run into a limit? If so, a nested evaluation that failed
 * might succeed by itself, so its failure must not be remembered. */
bool evaluation_is_cut_short(const struct frame_model *model);

/* `code` is all or part of the location's. `pushed` may be NULL. */
enum missing frame_evaluate(struct value_frame *frame, const struct location *location,
                            struct bytes code, const uint64_t *pushed, struct typed_number *result);
