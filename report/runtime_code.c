#include "report/runtime_code.h"

#include "lib/base/known_code.h"

bool frame_is_runtime(const struct frame *frame)
{
    return frame->signal_trampoline || frame->dying || frame->skipped || frame->internal ||
           (!frame->runtime &&
            library_of_code(frame->module, frame->file, frame->function) != LIBRARY_NONE);
}
