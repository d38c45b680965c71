/* A signal can stop generated code while it builds or removes its frame. The instructions just
 * ahead show how far that has got. */
#pragma once

#include "lib/runtimes/java/code_cache.h"

/* The three registers by which one of HotSpot's frames is known. */
struct java_frame {
    uint64_t pc, sp, fp;
};

/* For an interrupted frame whose pc is before the blob's `frame_complete`. */
struct java_frame caller_from_prologue(struct hotspot *vm, const struct code_blob *blob,
                                       const struct frame *frame);

/* False unless the interrupted frame is about to return. */
bool caller_from_epilogue(struct hotspot *vm, const struct frame *frame, struct java_frame *caller);

/* Has the code yet to set the frame pointer, which is then still that of some outer frame? */
bool frame_pointer_is_set_ahead(struct hotspot *vm, const struct frame *frame);
