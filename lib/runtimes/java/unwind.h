/* Steps through HotSpot's generated code, which has no CFI. */
#pragma once

#include "lib/runtimes/java/code_cache.h"

/* As the `step` of a struct runtime. */
enum inquest_step hotspot_step(struct runtime *runtime, const struct frame *frame,
                               struct frame *caller);

/* What the interpreter is running in a frame. */
struct interpreted_frame {
    struct java_method *method; /* NULL if the frame is not sound, or not yet built */
    uint64_t bytecode_pointer;
    bool is_inferred;
};

struct interpreted_frame hotspot_interpreted_frame(struct hotspot *vm, const struct frame *frame);
