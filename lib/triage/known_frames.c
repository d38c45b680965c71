#include "lib/triage/known_frames.h"

enum library frame_library(const struct triage *triage, const struct inquest_named_frame *frame)
{
    const struct module *module =
        module_map_find(triage->modules, frame->jump ?: frame->machine->lookup_address);

    return library_of_code(module ? module->info.path : NULL, frame->location->file,
                           frame->location->function);
}

static bool is_match(const struct triage *triage, const struct inquest_named_frame *frame,
                     enum library library, const char *const *names)
{
    if (names && !function_is_among(frame->location->function, names))
        return false;
    enum library owner = frame_library(triage, frame);
    return owner == library || (names && owner == LIBRARY_NONE && !frame->location->file);
}

int frames_find_known(const struct triage *triage, const struct thread_frames *thread,
                      const struct inquest_frame *first, size_t depth, enum library library,
                      const char *const *names)
{
    for (size_t i = 0; i < thread->count; i++) {
        const struct inquest_frame *machine = thread->named[i].machine;
        if (machine < first)
            continue;
        if ((size_t)(machine - first) >= depth || machine->trust == INQUEST_TRUST_SCAN)
            break;
        if (is_match(triage, &thread->named[i], library, names))
            return (int)(machine - first);
    }
    return -1;
}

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
