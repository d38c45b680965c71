/* A leaf with no frame of its own, in code that cannot be analysed. The frame pointer is then its
 * caller's, and following it would skip that caller. */
#include "lib/unwind/plausible.h"
#include "lib/unwind/step.h"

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
        guess_holds_up(unwinder, frame, caller))
        return INQUEST_STEP_FRAME;
    return INQUEST_STEP_NO_UNWIND_INFO;
}
