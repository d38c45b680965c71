#include "report/runtime_code.h"

#include "lib/base/known_code.h"

bool frame_is_runtime(const struct frame *frame)
{
    return frame->signal_trampoline || frame->dying || frame->skipped || frame->internal ||
           (!frame->runtime &&
            library_of_code(frame->module, frame->file, frame->function) != LIBRARY_NONE);
}

bool frame_is_go_runtime(const struct frame *frame)
{
    return frame->internal && library_of_code(NULL, frame->file, frame->function) == LIBRARY_GO;
}

bool goroutine_is_go_runtime(json_object *goroutine)
{
    FOR_EACH_FRAME (frame, goroutine)
        if (!frame_is_go_runtime(&frame))
            return false;
    return thread_frame_count(goroutine);
}

bool thread_is_runtimes_own(json_object *thread)
{
    bool has_internal = false;

    FOR_EACH_FRAME (frame, thread) {
        if (!frame_is_runtime(&frame))
            return false;
        has_internal |= frame.internal;
    }
    return has_internal;
}
