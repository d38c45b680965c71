#include "lib/triage/libraries/callers.h"

const struct inquest_named_frame *frame_outside(const struct triage *triage, size_t index,
                                                enum library library)
{
    for (size_t i = 0; i < triage->crashed->count; i++) {
        const struct inquest_named_frame *frame = &triage->crashed->named[i];
        if (frame->machine < triage->frames + index)
            continue;
        enum library owner = frame_library(triage, frame);
        if (owner != library && owner != LIBRARY_C)
            return frame;
    }
    return NULL;
}
