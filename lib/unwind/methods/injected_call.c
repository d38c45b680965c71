/* A runtime's signal handler can make a thread look as if it had made a call, as Go's does to panic
 * or to preempt. What stands as the return address is then the interrupted instruction itself. */
#include "lib/unwind/planted.h"
#include "lib/unwind/plausible.h"
#include "lib/unwind/step.h"

static bool step_by_best_row(struct unwinder *unwinder, const struct frame *frame,
                             struct frame *caller)
{
    return step_by_cfi(unwinder, frame, caller) > 0 ||
           step_by_code_analysis(unwinder, frame, caller) > 0;
}

static enum reach step_to_call(struct unwinder *unwinder, const struct frame *frame,
                               struct frame *caller)
{
    return step_by_best_row(unwinder, frame, caller) && caller->site->call
               ? call_leads_to(unwinder, caller, frame)
               : REACH_NO;
}

enum inquest_step step_by_injected_call(struct unwinder *unwinder, const struct frame *frame,
                                        struct frame *caller)
{
    struct frame outer, further;

    if (!step_by_best_row(unwinder, frame, caller) || !frame_mark_if_planted(unwinder, caller))
        return INQUEST_STEP_NO_UNWIND_INFO;
    if (frame_is_injected(unwinder, frame))
        return INQUEST_STEP_FRAME;
    /* An overwritten return address looks the same, and a stale one may lie above it. */
    enum reach reach = step_to_call(unwinder, caller, &outer);
    if (reach == REACH_NO || (reach == REACH_UNKNOWN && caller->trust == INQUEST_TRUST_CFI &&
                              step_to_call(unwinder, &outer, &further) == REACH_NO))
        return INQUEST_STEP_NO_UNWIND_INFO;
    caller->trust = INQUEST_TRUST_CODE_ANALYSIS;
    return INQUEST_STEP_FRAME;
}
