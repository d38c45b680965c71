#include "lib/unwind/plausible.h"

#include "lib/unwind/step.h"

enum { LOOK_AHEAD = 64, CONVINCING_STEPS = 2 };

static bool is_return_site(const struct frame *frame)
{
    const struct site *site = frame->site;
    return site->executable && (site->call || frame->signal || !site->readable);
}

bool caller_is_plausible(struct unwinder *unwinder, const struct frame *frame,
                         const struct frame *caller, bool look_further)
{
    struct frame next;

    /* A signal can interrupt anything, a wild jump too. */
    if (caller->interrupted)
        return true;
    /* Only CFI knows of functions that switch stacks. */
    if (!is_return_site(caller) ||
        (caller->trust != INQUEST_TRUST_CFI &&
         frame_sp(unwinder, caller) < frame_sp(unwinder, frame) + !frame->interrupted))
        return false;
    if (!look_further || !frame->interrupted || caller->trust != INQUEST_TRUST_CFI)
        return true;
    /* CFI that is only meant for exceptions can be wrong inside a prologue, where a stack overflow
     * strikes. The return address is then right, but the stack pointer is not. */
    return step_by_cfi(unwinder, caller, &next) != INQUEST_STEP_FRAME || next.interrupted ||
           is_return_site(&next);
}

static bool ends_back_chain(struct unwinder *unwinder, const struct frame *caller)
{
    uint64_t previous;

    return unwinder->arch->frame_records->pointer == unwinder->arch->sp &&
           address_space_word(unwinder->space, frame_sp(unwinder, caller), &previous) && !previous;
}

/* Coroutines and some thread libraries end their stacks so. The first stack does only where the ABI
 * ends it with a null back chain. */
bool ends_with_null_return(struct unwinder *unwinder, const struct frame *frame,
                           const struct frame *caller)
{
    const struct snapshot *snapshot = unwinder->map->snapshot;
    const struct segment *first_stack =
        address_space_segment(unwinder->space, snapshot->notes.auxv[AT_RANDOM]);

    if (caller->pc || caller->interrupted)
        return false;
    return !frame->interrupted &&
           (address_space_segment(unwinder->space, frame_sp(unwinder, frame)) != first_stack ||
            ends_back_chain(unwinder, caller));
}

enum reach call_leads_to(struct unwinder *unwinder, const struct frame *caller,
                         const struct frame *frame)
{
    uint64_t target =
        caller->site->call ? locator_call_target(&unwinder->code, caller->site->call) : 0;
    struct row row;
    bool has_row;

    if (!target || !frame->site->executable || frame->signal)
        return REACH_UNKNOWN;
    if (frame->site->readable)
        return locator_reach(&unwinder->code, target, frame->site->position, &row, &has_row);
    /* With no code to read, the module is all there is to go by. */
    if (module_map_find(unwinder->map, target) == frame->site->module)
        return REACH_YES;
    return locator_reach(&unwinder->code, target, frame->site->position, &row, &has_row);
}

/* Stale frames can chain among themselves, but they cannot join the live ones: the live caller has
 * made another call since, and that overwrote the link. */
bool guess_holds_up(struct unwinder *unwinder, const struct frame *frame,
                    const struct frame *caller)
{
    struct frame frames[2] = {*caller};
    enum reach reach = call_leads_to(unwinder, caller, frame);

    if (reach == REACH_NO || !(caller->site->call || caller->signal))
        return false;
    for (int steps = 0; steps < LOOK_AHEAD; steps++) {
        const struct frame *inner = &frames[steps % 2];
        struct frame *outer = &frames[(steps + 1) % 2];
        enum inquest_step result = frame_step_surely(unwinder, inner, outer);
        if (result == INQUEST_STEP_OUTERMOST)
            return step_by_cfi(unwinder, inner, outer) == INQUEST_STEP_OUTERMOST ||
                   step_at_thread_start(unwinder, inner, outer) == INQUEST_STEP_OUTERMOST;
        /* Only missing code or memory excuses a walk that stops. */
        if (result < 0)
            return (!inner->site->readable || result == INQUEST_STEP_MEMORY_MISSING ||
                    !site_row(unwinder, inner->site, ROW_LOCATOR)->row) &&
                   result != INQUEST_STEP_BAD_FRAME &&
                   (reach == REACH_YES || steps >= CONVINCING_STEPS);
        if (!caller_is_plausible(unwinder, inner, outer, false) ||
            call_leads_to(unwinder, outer, inner) == REACH_NO)
            return false;
    }
    return true;
}
