/* Finds the code that called into a library. */
#pragma once

#include "lib/triage/known_frames.h"

/* The innermost frame, from the one at `index` outward, that is in neither the library nor the C
 * library. NULL if there is none. */
const struct inquest_named_frame *frame_outside(const struct triage *triage, size_t index,
                                                enum library library);
