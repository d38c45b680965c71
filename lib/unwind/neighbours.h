/* Where other threads' stacks are. Without guard pages, one segment holds the stacks of many. */
#pragma once

#include "lib/unwind/frame.h"

/* The lowest stack pointer above this frame's of any other thread; UINT64_MAX if there is none. */
uint64_t next_thread_sp_above(struct unwinder *unwinder, const struct frame *frame);
