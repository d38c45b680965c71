/* Recognises the bottom of a stack where no CFI marks it: the program's entry point, and the code
 * in clone that calls a thread's function and then exits. */
#include "lib/unwind/step.h"

static bool is_in_entry_point(struct unwinder *unwinder, const struct frame *frame)
{
    uint64_t entry = unwinder->map->snapshot->notes.auxv[AT_ENTRY];
    struct code *code = &unwinder->code;

    if (!entry || frame->site->module != unwinder->map->program)
        return false;
    struct function_bounds bounds =
        code->function_at(code->reader.context, frame->pc - (frame->interrupted ? 0 : 2));
    return (bounds.known && bounds.start == entry) ||
           locator_calls_directly(code, entry, frame->pc);
}

/* A thread's own function may also end in an exit, but its caller then ends in one too. */
static bool is_in_clone(struct unwinder *unwinder, const struct frame *frame)
{
    struct frame caller;

    return frame->site->call && trace_to_thread_exit(&unwinder->code, frame->pc) &&
           !(step_by_code_analysis(unwinder, frame, &caller) > 0 && caller.site->call &&
             trace_to_thread_exit(&unwinder->code, caller.pc) && caller.pc != frame->pc);
}

enum inquest_step step_at_thread_start(struct unwinder *unwinder, const struct frame *frame,
                                       struct frame *caller)
{
    (void)caller;
    return frame->site->readable &&
                   (is_in_entry_point(unwinder, frame) || is_in_clone(unwinder, frame))
               ? INQUEST_STEP_OUTERMOST
               : INQUEST_STEP_NO_UNWIND_INFO;
}
