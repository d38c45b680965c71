/* A runtime's signal handler can make a thread look as if it had made a call, as Go's does to panic
 * or to preempt. What stands as the return address is then the interrupted instruction itself. */
#include "lib/unwind/plausible.h"
#include "lib/unwind/step.h"

static bool step_by_best_row(struct unwinder *unwinder, const struct frame *frame,
                             struct frame *caller)
{
    return step_by_cfi(unwinder, frame, caller) > 0 ||
           step_by_code_analysis(unwinder, frame, caller) > 0;
}

enum inquest_step step_by_injected_call(struct unwinder *unwinder, const struct frame *frame,
                                        struct frame *caller)
{
    struct frame outer;

    return step_by_best_row(unwinder, frame, caller) &&
                   frame_rearrive_if_planted(unwinder, caller) &&
                   step_by_best_row(unwinder, caller, &outer) && outer.site->call &&
                   call_leads_to(unwinder, &outer, caller) != REACH_NO
               ? INQUEST_STEP_FRAME
               : INQUEST_STEP_NO_UNWIND_INFO;
}
