#include "lib/unwind/plausible.h"

#include "lib/unwind/neighbours.h"
#include "lib/unwind/step.h"

enum { LOOK_AHEAD = 64, CONVINCING_STEPS = 2 };

static inline bool is_return_site(const struct frame *frame)
{
    const struct site *site = frame->site;
    /* A generated interpreter, such as the JVM's, pushes return addresses of its own choosing. */
    bool chained_in_generated_code = !site->module && frame->trust == INQUEST_TRUST_FRAME_POINTER;

    return site->executable &&
           (site->call || frame->signal || !site->readable || chained_in_generated_code);
}

/* CFI can describe a switch of stacks. From any other row, a switch is believed only if the caller
 * is in another mapping, where no stale frame of this stack can be. */
static __attribute__((noinline)) bool may_switch_stacks(const struct unwinder *unwinder,
                                                        const struct frame *frame,
                                                        const struct frame *caller)
{
    return caller->trust == INQUEST_TRUST_CFI ||
           ((caller->trust == INQUEST_TRUST_EXIDX ||
             caller->trust == INQUEST_TRUST_CODE_ANALYSIS) &&
            address_space_segment(unwinder->space, frame_sp(unwinder, caller)) !=
                address_space_segment(unwinder->space, frame_sp(unwinder, frame)));
}

bool caller_is_plausible(struct unwinder *unwinder, const struct frame *frame,
                         const struct frame *caller, bool look_further)
{
    struct frame next;

    /* A signal can interrupt anything, a wild jump too. */
    if (caller->interrupted)
        return true;
    if (!is_return_site(caller) ||
        (caller->pc == frame->pc && frame_sp(unwinder, caller) == frame_sp(unwinder, frame)) ||
        (frame_sp(unwinder, caller) < frame_sp(unwinder, frame) + !frame->interrupted &&
         !may_switch_stacks(unwinder, frame, caller)))
        return false;
    /* The locator can be misled, and the slot that it names may then hold a stale address. */
    if (caller->trust == INQUEST_TRUST_CODE_ANALYSIS)
        return call_leads_to(unwinder, caller, frame) != REACH_NO;
    if (!look_further || !frame->interrupted || caller->trust != INQUEST_TRUST_CFI)
        return true;
    /* CFI that is only meant for exceptions can be wrong inside a prologue, where a stack overflow
     * strikes. The return address is then right, but the stack pointer is not. */
    return step_by_cfi(unwinder, caller, &next) != INQUEST_STEP_FRAME || next.interrupted ||
           is_return_site(&next);
}

static enum reach trace_call(struct unwinder *unwinder, const struct instruction *call,
                             const struct site *callee)
{
    uint64_t target = locator_call_target(&unwinder->code, call);

    if (!target)
        return REACH_UNKNOWN;
    /* With no code to read, the module is all there is to go by. */
    if (!callee->readable && module_map_find(unwinder->map, target) == callee->module)
        return REACH_YES;
    return locator_reach(&unwinder->code, target, callee->position);
}

enum reach call_leads_to(struct unwinder *unwinder, const struct frame *caller,
                         const struct frame *frame)
{
    struct site *site = caller->site;

    if (!site->call || !frame->site->executable || frame->signal)
        return REACH_UNKNOWN;
    if (site->callee != frame->site) {
        site->callee = frame->site;
        site->reach = trace_call(unwinder, site->call, frame->site);
    }
    return site->reach;
}

/* Stale frames can chain among themselves, but they cannot join the live ones: the live caller has
 * made another call since, and that overwrote the link. */
bool guess_is_confirmed(struct unwinder *unwinder, const struct frame *frame,
                        const struct frame *caller)
{
    struct frame inner = *caller, outer;
    uint64_t neighbour = next_thread_sp_above(unwinder, frame);
    enum reach reach = call_leads_to(unwinder, caller, frame);

    if (reach == REACH_NO || !(caller->site->call || caller->signal))
        return false;
    for (int steps = 0; steps < LOOK_AHEAD; steps++, inner = outer) {
        /* Only a signal leads to another stack. */
        neighbour = inner.interrupted ? next_thread_sp_above(unwinder, &inner) : neighbour;
        if (frame_sp(unwinder, &inner) >= neighbour)
            return false;
        enum inquest_step result = frame_step_surely(unwinder, &inner, &outer);
        if (result == INQUEST_STEP_OUTERMOST)
            return step_by_cfi(unwinder, &inner, &outer) == INQUEST_STEP_OUTERMOST ||
                   step_at_thread_start(unwinder, &inner, &outer) == INQUEST_STEP_OUTERMOST;
        /* A walk that stops early can still confirm the guess, but only if code or memory is
         * missing. */
        if (result < 0)
            return (!inner.site->readable || result == INQUEST_STEP_MEMORY_MISSING ||
                    !site_row(unwinder, inner.site, ROW_LOCATOR)->row) &&
                   result != INQUEST_STEP_BAD_FRAME &&
                   (reach == REACH_YES || steps >= CONVINCING_STEPS);
        if (!caller_is_plausible(unwinder, &inner, &outer, false) ||
            call_leads_to(unwinder, &outer, &inner) == REACH_NO)
            return false;
    }
    return true;
}
