/* Where each thread left Java code. That leads back to it from native code that cannot be unwound.
 */
#pragma once

#include "lib/runtimes/java/hotspot.h"

/* The nearest one at or above the stack pointer, or NULL. */
const struct anchor *anchor_above(struct hotspot *vm, uint64_t sp);

/* When native code calls Java, the thread's anchor is put aside in the call stub's frame. A walk
 * calls this as it passes that frame. */
void anchor_pass_call_stub(struct hotspot *vm, uint64_t fp);
