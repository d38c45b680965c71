/* Walks a stack whose return addresses are on record, though its memory is gone. Each frame gets
 * the registers that the unwind tables show without reading the stack. */
#pragma once

#include "lib/unwind/runtime.h"

/* From then on the unwinder follows these frames, which must outlive it. False when out of memory.
 */
bool recorded_walk_install(struct unwinder *unwinder, const struct inquest_frame *frames,
                           size_t count);
