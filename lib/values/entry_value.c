#include "lib/values/entry_value.h"

#include "lib/dwarf/call_sites.h"
#include "lib/dwarf/reference.h"
#include "lib/frames/tail_calls.h"

/* The innermost frame of the next machine frame, if that one made a call. Frame pointers can pass
 * over a frame. */
static struct value_frame *caller_of(const struct value_frame *frame)
{
    const struct thread_frames *thread = &frame->model->threads[frame->named->thread];
    const struct inquest_frame *machine = frame->named->machine;

    if (stack_run_length(thread->stack, (size_t)(machine - thread->stack->frames)) < 2 ||
        machine[1].lookup_address == machine[1].pc ||
        machine[1].trust >= INQUEST_TRUST_FRAME_POINTER)
        return NULL;
    for (const struct inquest_named_frame *at = frame->named; at < thread->named + thread->count;
         at++)
        if (at->machine == machine + 1 && at->kind <= INQUEST_FRAME_INLINED)
            return value_frame_get(frame->model, at);
    return NULL;
}

static bool evaluate_attribute(struct value_frame *caller, Dwarf_Die die, unsigned attribute,
                               unsigned gnu_attribute, struct typed_number *value)
{
    struct location location =
        die_location(caller->site->unit, die, die_has(&die, attribute) ? attribute : gnu_attribute,
                     caller->site->address);

    return location.kind == LOCATION_EXPRESSION &&
           !frame_evaluate(caller, &location, location.code, NULL, value);
}

/* A function that was reached by a tail call got other arguments than the call site's. */
static bool call_entered_frame(struct value_frame *caller, struct value_frame *frame)
{
    struct value_site *site = caller->site;
    struct code_place places[2] = {{frame->module->image, frame->site->address},
                                   {caller->module->image, site->address}};
    struct typed_number target;
    bool is_indirect =
        die_has(&site->call, DW_AT_call_target) || die_has(&site->call, DW_AT_GNU_call_site_target);

    if (site->callee != frame->site)
        site->is_callee_direct =
            is_indirect ? !function_may_reenter_itself(places[0]) : call_is_direct(places);
    site->callee = frame->site;
    return site->is_callee_direct &&
           (!is_indirect || (evaluate_attribute(caller, site->call, DW_AT_call_target,
                                                DW_AT_GNU_call_site_target, &target) &&
                             arch_code_address(frame->arch, target.low) ==
                                 frame->site->entry + frame->module->bias));
}

static bool find_call(struct value_site *site, uint64_t return_address)
{
    struct call_site found;

    if (!site->is_call_sought && function_call_site(site->function, return_address, &found))
        site->call = found.die;
    site->is_call_sought = true;
    return site->call.addr;
}

static bool passes(struct value_frame *caller, Dwarf_Die parameter,
                   const struct passed_argument *wanted)
{
    struct debug_info *info = caller->site->unit->info;
    unsigned reg;

    if (!wanted->parameter)
        return expression_is_register(die_block(info, &parameter, DW_AT_location), &reg) &&
               reg == wanted->reg;
    return (die_follow(info, &parameter, DW_AT_call_parameter, &parameter) ||
            die_follow_origin(info, &parameter)) &&
           parameter.addr == wanted->parameter;
}

bool frame_entry_value(struct value_frame *frame, const struct passed_argument *wanted,
                       struct typed_number *value)
{
    struct value_frame *caller = caller_of(frame);

    if (!caller || caller->is_guess ||
        !find_call(caller->site, caller->named->machine->pc - caller->module->bias))
        return false;
    for (Dwarf_Die parameter = {0}; call_site_next_parameter(caller->site->call, &parameter);)
        if (passes(caller, parameter, wanted))
            return (wanted->is_pointee
                        ? evaluate_attribute(caller, parameter, DW_AT_call_data_value,
                                             DW_AT_GNU_call_site_data_value, value)
                        : evaluate_attribute(caller, parameter, DW_AT_call_value,
                                             DW_AT_GNU_call_site_value, value)) &&
                   call_entered_frame(caller, frame);
    return false;
}
