#include "lib/values/entry_value.h"

#include "lib/dwarf/call_sites.h"
#include "lib/dwarf/reference.h"
#include "lib/dwarf/scopes.h"
#include "lib/dwarf/split_unit.h"

/* The innermost frame of the next machine frame, if that one made a call. */
static struct value_frame *caller_of(const struct value_frame *frame)
{
    const struct thread_frames *thread = &frame->model->threads[frame->named->thread];
    const struct inquest_frame *machine = frame->named->machine;

    if (stack_run_length(thread->stack, (size_t)(machine - thread->stack->frames)) < 2 ||
        machine[1].lookup_address == machine[1].pc)
        return NULL;
    for (const struct inquest_named_frame *at = frame->named; at < thread->named + thread->count;
         at++)
        if (at->machine == machine + 1)
            return value_frame_get(frame->model, at);
    return NULL;
}

static bool evaluate_attribute(struct value_frame *caller, Dwarf_Die die, unsigned attribute,
                               unsigned gnu_attribute, struct typed_number *value)
{
    struct location location = die_location(
        caller->unit, die, die_has(&die, attribute) ? attribute : gnu_attribute, caller->address);

    return location.kind == LOCATION_EXPRESSION &&
           !frame_evaluate(caller, &location, location.code, NULL, value);
}

static bool is_ordinary_call(const struct call_site *site, void *context)
{
    (void)context;
    return !site->is_tail_call;
}

/* A function that was reached by a tail call got other arguments than the call site's. */
static bool call_entered_frame(struct value_frame *caller, Dwarf_Die site,
                               struct value_frame *frame)
{
    struct typed_number target;
    Dwarf_Addr base, entry, end;
    Dwarf_Die callee;

    if (!function_lists_tail_calls(frame->function) ||
        !function_visit_call_sites(frame->function, is_ordinary_call, NULL))
        return false;
    if (call_site_callee(caller->unit->info, site, &callee))
        return callee.addr == frame->function.addr;
    return evaluate_attribute(caller, site, DW_AT_call_target, DW_AT_GNU_call_site_target,
                              &target) &&
           unit_die_ranges(frame->unit, &frame->function, 0, &base, &entry, &end) > 0 &&
           arch_code_address(frame->arch, target.low) == entry + frame->module->bias;
}

static bool passes(struct value_frame *caller, Dwarf_Die parameter,
                   const struct passed_argument *wanted)
{
    struct debug_info *info = caller->unit->info;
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
    struct call_site site;

    if (!caller || caller->is_guess ||
        !function_call_site(caller->function, caller->named->machine->pc - caller->module->bias,
                            &site))
        return false;
    for (Dwarf_Die parameter = {0}; call_site_next_parameter(site.die, &parameter);)
        if (passes(caller, parameter, wanted))
            return (wanted->is_pointee
                        ? evaluate_attribute(caller, parameter, DW_AT_call_data_value,
                                             DW_AT_GNU_call_site_data_value, value)
                        : evaluate_attribute(caller, parameter, DW_AT_call_value,
                                             DW_AT_GNU_call_site_value, value)) &&
                   call_entered_frame(caller, site.die, frame);
    return false;
}
