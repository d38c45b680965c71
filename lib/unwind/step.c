#include "lib/unwind/step.h"

#include "lib/unwind/planted.h"
#include "lib/unwind/plausible.h"
#include "lib/unwind/runtime.h"
#include "lib/unwind/stack_end.h"

enum reliability {
    TABLE,    /* from the toolchain or the kernel: believed if nothing does better */
    ANALYSIS, /* believed if the result is plausible */
    GUESS,    /* believed if plausible, but never preferred to what a table says */
};

static const struct method {
    step_method *step;
    enum reliability reliability;
} methods[] = {
    {step_by_signal_frame, TABLE},
    {step_by_cfi, TABLE},
    {step_by_exidx, TABLE},
    {step_at_thread_start, ANALYSIS},
    {step_by_wild_call, ANALYSIS},
    {step_by_code_analysis, ANALYSIS},
    {step_by_injected_call, ANALYSIS},
    {step_by_link_register, GUESS},
    {step_by_frame_pointer, GUESS},
    {step_by_scan, GUESS},
};

/* A guessed frame's stack pointer may be wrong. So if a table gives a bad return address for such a
 * frame, that does not prove that the stack is damaged. */
static bool is_guessed(const struct frame *frame)
{
    return frame->trust == INQUEST_TRUST_FRAME_POINTER || frame->trust == INQUEST_TRUST_SCAN;
}

/* A smashed return address is worth showing, and the walk may find its way on from there. */
static enum inquest_step step_to_implausible_caller(struct unwinder *unwinder,
                                                    const struct frame *frame,
                                                    const struct method *method,
                                                    struct frame *caller)
{
    method->step(unwinder, frame, caller);
    classify_uncalled_return(unwinder, caller);
    /* A runtime that injects a call may shift the stack, so what follows is no sign of damage. */
    if (frame->planted && !caller->ends_stack)
        return INQUEST_STEP_BAD_FRAME;
    return ends_with_null_return(unwinder, frame, caller) ? INQUEST_STEP_OUTERMOST
                                                          : INQUEST_STEP_FRAME;
}

static enum inquest_step step(struct unwinder *unwinder, const struct frame *frame,
                              struct frame *caller, enum reliability lowest)
{
    enum inquest_step failure = INQUEST_STEP_NO_UNWIND_INFO;
    const struct method *implausible = NULL;

    /* A managed runtime knows its own frames best. */
    for (struct runtime *runtime = unwinder->runtimes; runtime && !frame->signal;
         runtime = runtime->next)
        if (runtime->step &&
            (failure = runtime->step(runtime, frame, caller)) != INQUEST_STEP_NO_UNWIND_INFO)
            return failure;
    for (const struct method *method = methods; method < methods + LENGTH(methods); method++) {
        if (method->reliability == GUESS &&
            (lowest != GUESS || implausible || failure == INQUEST_STEP_MEMORY_MISSING))
            break;
        enum inquest_step result = method->step(unwinder, frame, caller);
        if (result == INQUEST_STEP_OUTERMOST ||
            (result > 0 && caller_is_plausible(unwinder, frame, caller, lowest == GUESS)))
            return result;
        if (result > 0 && !implausible &&
            ((method->reliability == TABLE && !is_guessed(frame)) ||
             ends_with_null_return(unwinder, frame, caller) ||
             frame_pointers_pass_bad_return(unwinder, frame, caller)))
            implausible = method;
        else if (result < 0 && failure == INQUEST_STEP_NO_UNWIND_INFO)
            failure = result;
    }
    if (implausible)
        return step_to_implausible_caller(unwinder, frame, implausible, caller);
    if (frame->site == unwinder->unlisted_code)
        return INQUEST_STEP_MEMORY_MISSING;
    return frame->site->executable ? failure : INQUEST_STEP_INVALID_PC;
}

enum inquest_step frame_step(struct unwinder *unwinder, const struct frame *frame,
                             struct frame *caller)
{
    enum inquest_step result =
        frame->ends_stack ? INQUEST_STEP_OUTERMOST : step(unwinder, frame, caller, GUESS);

    caller->after_guess = frame->after_guess || frame->trust == INQUEST_TRUST_SCAN;
    return result;
}

enum inquest_step frame_step_surely(struct unwinder *unwinder, const struct frame *frame,
                                    struct frame *caller)
{
    return step(unwinder, frame, caller, ANALYSIS);
}
