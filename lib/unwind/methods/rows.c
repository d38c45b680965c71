/* The methods that come down to a row: CFI, .ARM.exidx, the locator, and a wild call. */
#include "lib/unwind/step.h"

static enum inquest_step step_by_row(struct unwinder *unwinder, const struct frame *frame,
                                     enum row_source source, enum inquest_trust trust,
                                     struct frame *caller)
{
    const struct site_row *found = site_row(unwinder, frame->site, source);

    if (!found->row)
        return found->status;
    caller->trust = found->row->signal_frame ? INQUEST_TRUST_SIGNAL_FRAME : trust;
    return frame_apply_row(unwinder, frame, found->row, caller);
}

enum inquest_step step_by_cfi(struct unwinder *unwinder, const struct frame *frame,
                              struct frame *caller)
{
    return step_by_row(unwinder, frame, ROW_CFI, INQUEST_TRUST_CFI, caller);
}

enum inquest_step step_by_code_analysis(struct unwinder *unwinder, const struct frame *frame,
                                        struct frame *caller)
{
    return step_by_row(unwinder, frame, ROW_LOCATOR, INQUEST_TRUST_CODE_ANALYSIS, caller);
}

enum inquest_step step_by_exidx(struct unwinder *unwinder, const struct frame *frame,
                                struct frame *caller)
{
    enum inquest_step result = step_by_row(unwinder, frame, ROW_EXIDX, INQUEST_TRUST_EXIDX, caller);
    struct frame analysed = {0};

    /* An interrupted frame may be in its prologue or epilogue, which only its code can tell. */
    if (result > 0 && frame->interrupted && step_by_code_analysis(unwinder, frame, &analysed) > 0 &&
        (analysed.pc != caller->pc || frame_sp(unwinder, &analysed) != frame_sp(unwinder, caller)))
        return INQUEST_STEP_NO_UNWIND_INFO;
    return result;
}

/* After a call through a bad pointer nothing has run, so the frame is as at any function's entry.
 * A retpoline that faults on its destination still has that on the stack, which clang's CFI omits.
 */
enum inquest_step step_by_wild_call(struct unwinder *unwinder, const struct frame *frame,
                                    struct frame *caller)
{
    bool in_retpoline = frame->interrupted && frame->site->readable &&
                        code_is_retpoline_jump(&unwinder->code, frame->pc);

    if (!frame->interrupted || (frame->site->executable && !in_retpoline))
        return INQUEST_STEP_NO_UNWIND_INFO;

    struct row row = row_at_entry(unwinder->arch);
    row.cfa.offset += in_retpoline ? arch_word_size(unwinder->arch) : 0;
    caller->trust = INQUEST_TRUST_LINK_REGISTER;
    enum inquest_step result = frame_apply_row(unwinder, frame, &row, caller);
    if (result <= 0 || !caller->site->call)
        return result > 0 && (!caller->pc || caller->site->readable) ? INQUEST_STEP_NO_UNWIND_INFO
                                                                     : result;
    /* A return to a smashed address looks the same, but then no call was made: what is in the
     * return address's place is left over. A direct call can have led here only through a tail
     * call. */
    uint64_t target = locator_call_target(&unwinder->code, caller->site->call);
    return target && locator_reach(&unwinder->code, target, frame->site->position) == REACH_NO
               ? INQUEST_STEP_NO_UNWIND_INFO
               : result;
}
