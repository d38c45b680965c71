/* A leaf with no frame of its own, in code that cannot be analysed. The frame pointer is then its
 * caller's, and following it would skip that caller. */
#include "lib/unwind/plausible.h"
#include "lib/unwind/step.h"

enum { MAX_LIKELY_FUNCTION_SIZE = 16 << 10 };

/* For where the caller's code is missing too, so that there is no call instruction to check. */
static bool looks_like_leaf(struct unwinder *unwinder, const struct frame *frame,
                            const struct frame *caller)
{
    const struct arch *arch = unwinder->arch;
    uint64_t distance = caller->pc > frame->pc ? caller->pc - frame->pc : frame->pc - caller->pc;
    struct frame outer;

    if (!caller->site->executable || !caller->site->module || caller->site->readable)
        return false;
    /* A function that makes calls keeps its stack aligned, which one pushed address does not. */
    if (arch->link == REGISTER_NONE)
        return frame_sp(unwinder, caller) % arch->stack_alignment == 0;
    /* If the frame record has the same address, the function has a frame, and has made no call. */
    return !arch->returns_bypass_link &&
           (caller->site->module != frame->site->module || distance > MAX_LIKELY_FUNCTION_SIZE) &&
           !(step_by_frame_pointer(unwinder, frame, &outer) > 0 && outer.pc == caller->pc);
}

enum inquest_step step_by_link_register(struct unwinder *unwinder, const struct frame *frame,
                                        struct frame *caller)
{
    struct row row = row_at_entry(unwinder->arch);

    if (!frame->interrupted || !frame->site->executable)
        return INQUEST_STEP_NO_UNWIND_INFO;
    caller->trust = INQUEST_TRUST_LINK_REGISTER;
    /* Once a function has made a call, the link register points back into that function itself.
     * Such a value leads nowhere, and fails the check like any other stale one. */
    if (frame_apply_row(unwinder, frame, &row, caller) > 0 &&
        (guess_is_confirmed(unwinder, frame, caller) || looks_like_leaf(unwinder, frame, caller)))
        return INQUEST_STEP_FRAME;
    return INQUEST_STEP_NO_UNWIND_INFO;
}
