/* From a frame of Go code to its caller. Most steps go by the frame's size. This file has those
 * through the few functions of the runtime that move between a goroutine's stack and its thread's
 * own, the system stack. */
#include "lib/runtimes/go/frame.h"

#include "lib/unwind/step.h"

/* A function that has just moved to the system stack is at most this far below where that stack
 * was last in use. */
enum { SMALLEST_FRAME = 32 };

static bool step_to_go(struct go *go, const struct frame *frame, const struct go_site *site,
                       uint64_t sp, struct frame *caller)
{
    return go_step_by_size(go, frame, site, sp, caller) > 0 &&
           go_site_of(go, caller).role != NOT_GO;
}

/* The goroutine whose thread has just moved to its system stack, at `sp`. */
static const struct go_bound *bound_by_switch(struct go *go, uint64_t sp)
{
    ARRAY_FOR_EACH (bound, &go->bound)
        if (go_saved(go, bound->system_g, SAVED_SP) - sp <= SMALLEST_FRAME &&
            go_field(go, bound->g, G_M))
            return bound;
    return NULL;
}

static enum inquest_step step_from_system_stack(struct go *go, const struct frame *frame,
                                                const struct go_site *site, struct frame *caller)
{
    uint64_t sp = frame_sp(go->runtime.unwinder, frame);
    const struct go_bound *bound = bound_by_switch(go, sp);

    /* Instead of growing a stack, the thread may have left that goroutine for the scheduler. */
    if (!bound && site->role == GROWS_STACK && !frame->interrupted)
        return go->all_gs ? INQUEST_STEP_OUTERMOST : INQUEST_STEP_MEMORY_MISSING;
    if (!bound && !frame->interrupted && !(go->all_gs && go_convention_of(go)->stays_when_switched))
        return go->all_gs ? INQUEST_STEP_BAD_FRAME : INQUEST_STEP_MEMORY_MISSING;
    if (!bound)
        return go_step_by_size(go, frame, site, sp, caller);
    sp = go_saved(go, bound->g, SAVED_SP);
    if (!go_range_holds(bound->stack, sp))
        return INQUEST_STEP_BAD_FRAME;
    if (site->role == RUNS_ON_SYSTEM_STACK)
        return go_step_by_size(go, frame, site, sp, caller);
    go_resume(go, go_saved(go, bound->g, SAVED_PC), sp, go_saved(go, bound->g, SAVED_LINK), caller);
    return go_is_return_site(caller) ? INQUEST_STEP_FRAME : INQUEST_STEP_BAD_FRAME;
}

/* runtime.asmcgocall keeps two words side by side in its frame: the goroutine, and how deep in
 * that goroutine's stack the call was made. If the thread was on its system stack already, they
 * are 0 and the old stack pointer. */
static enum inquest_step step_from_c_call(struct go *go, const struct frame *frame,
                                          const struct go_site *site, struct frame *caller)
{
    uint64_t sp = frame_sp(go->runtime.unwinder, frame), word = go->word_size, pair[2];

    for (uint64_t at = sp; at < sp + SWITCH_SIZE && go_read_word(go, at, &pair[0]) &&
                           go_read_word(go, at + word, &pair[1]);
         at += word)
        for (int side = 0; side < 2; side++) {
            uint64_t g = pair[side], place = pair[!side];
            if (!g && place - at < SWITCH_SIZE && step_to_go(go, frame, site, place, caller))
                return INQUEST_STEP_FRAME;
            ARRAY_FOR_EACH (bound, &go->bound)
                if (bound->g == g && go_range_holds(bound->stack, bound->stack.end - place) &&
                    step_to_go(go, frame, site, bound->stack.end - place, caller)) {
                    caller->other_stack_sp = sp;
                    return INQUEST_STEP_FRAME;
                }
        }
    return go->all_gs ? INQUEST_STEP_BAD_FRAME : INQUEST_STEP_MEMORY_MISSING;
}

/* runtime.cgocallback has a frame on each stack. The one on the goroutine's leads straight to the
 * Go code that called C. The other leads there through C; any later call of C lies just below it.
 */
static enum inquest_step step_from_callback(struct go *go, const struct frame *frame,
                                            const struct go_site *site,
                                            const struct go_bound *bound, struct frame *caller)
{
    enum inquest_step result =
        go_step_by_size(go, frame, site, frame_sp(go->runtime.unwinder, frame), caller);
    uint64_t first = frame->other_stack_sp ?: go_saved(go, bound->system_g, SAVED_SP),
             last = first + (frame->other_stack_sp ? SWITCH_SIZE : 0);
    struct frame in_c = {0};

    /* A panic gives up the frames of C, unless C started the thread. */
    if (result > 0 && !go_site_of(go, caller).is_outermost && go_field(go, bound->g, G_PANIC))
        return result;
    for (uint64_t sp = first; sp <= last; sp += go->word_size)
        if (go_step_by_size(go, frame, site, sp, &in_c) > 0 &&
            go_site_of(go, &in_c).role == CALLED_FROM_C) {
            *caller = in_c;
            return INQUEST_STEP_FRAME;
        }
    return result;
}

/* For the other functions that set the stack pointer. They align the stack, or move to the system
 * stack, to call the vDSO or the C library. */
static enum inquest_step step_past_written_sp(struct go *go, const struct frame *frame,
                                              const struct go_site *site, struct frame *caller)
{
    struct unwinder *unwinder = go->runtime.unwinder;
    const struct arch *arch = unwinder->arch;

    if (site->frame_size && go_convention_of(go)->has_frame_pointer &&
        frame->known & REGISTER_BIT(arch->fp) && !frame->interrupted) {
        uint64_t slot = frame->values[arch->fp] + go->word_size;
        if (step_to_go(go, frame, site, slot - (arch->link == REGISTER_NONE ? site->frame_size : 0),
                       caller))
            return INQUEST_STEP_FRAME;
    }
    return step_by_code_analysis(unwinder, frame, caller) > 0 && go_is_return_site(caller) &&
                   go_site_of(go, caller).role != NOT_GO
               ? INQUEST_STEP_FRAME
               : INQUEST_STEP_BAD_FRAME;
}

enum inquest_step go_step(struct runtime *runtime, const struct frame *frame, struct frame *caller)
{
    struct go *go = (struct go *)runtime;
    struct go_site site = go_site_of(go, frame);
    uint64_t sp = frame_sp(runtime->unwinder, frame);

    if (site.role == NOT_GO || !frame->site->executable ||
        (frame->sp_estimated && site.role != CALLS_C))
        return INQUEST_STEP_NO_UNWIND_INFO;
    if (site.role == CALLED_FROM_C)
        return go_step_to_c(go, frame, &site, caller);
    if (site.is_outermost)
        return INQUEST_STEP_OUTERMOST;
    if (!site.writes_sp || site.role == INJECTED)
        return go_step_by_size(go, frame, &site, sp, caller);

    const struct go_bound *bound = go_bound_at(go, sp);
    if (bound && site.role == CALLS_BACK && !frame->interrupted)
        return step_from_callback(go, frame, &site, bound, caller);
    if (site.role == CALLS_BACK || (bound && site.role != ORDINARY))
        return go_step_by_size(go, frame, &site, sp, caller);
    switch (site.role) {
    case RUNS_ON_SYSTEM_STACK:
    case GROWS_STACK:
        return step_from_system_stack(go, frame, &site, caller);
    case CALLS_C:
        return step_from_c_call(go, frame, &site, caller);
    case LEAVES_GOROUTINE:
        return INQUEST_STEP_OUTERMOST;
    default:
        return step_past_written_sp(go, frame, &site, caller);
    }
}
