#include "lib/values/entry_value.h"

#include "lib/dwarf/call_sites.h"
#include "lib/dwarf/reference.h"
#include "lib/dwarf/scopes.h"
#include "lib/frames/call_graph.h"
#include "lib/frames/tail_calls.h"

/* The innermost frame of the function that called the frame's own, or jumped to it. */
static struct value_frame *caller_of(const struct value_frame *frame)
{
    const struct thread_frames *thread = &frame->model->threads[frame->named->thread];
    const struct inquest_named_frame *at = frame->named, *end = thread->named + thread->count;
    const struct inquest_frame *machine = at->machine + (at->kind != INQUEST_FRAME_TAIL_CALL);

    /* Frame pointers can pass over a frame, and a signal interrupts one rather than a call. */
    if (stack_run_length(thread->stack, (size_t)(machine - 1 - thread->stack->frames)) < 2 ||
        machine->lookup_address == machine->pc || machine->trust >= INQUEST_TRUST_FRAME_POINTER)
        return NULL;
    while (at < end && at->location->inlined)
        at++;
    while (++at < end)
        if (at->kind <= INQUEST_FRAME_TAIL_CALL)
            return at->machine == machine ? value_frame_get(frame->model, at) : NULL;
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

/* By its very symbol: a part or a clone of the callee has the same name, but other arguments. */
static bool jump_leads_to(const struct value_site *site, const struct value_frame *frame)
{
    struct references names = call_graph_function(frame->module->image, frame->site->address);
    Dwarf_Die callee;

    if (!call_site_callee(site->unit->info, site->call, &callee))
        return false;
    struct scope_declaration declared = scope_declaration(site->unit->info, callee);
    const char *symbol = declared.linkage_name ? declared.linkage_name : declared.name;
    for (size_t i = 0; symbol && i < names.count; i++)
        if (names.items[i].symbol && strcmp(names.items[i].symbol, symbol) == 0)
            return true;
    return callee.addr == frame->site->function.addr;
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

    if (site->callee != frame->site && !is_indirect &&
        caller->named->kind != INQUEST_FRAME_TAIL_CALL)
        site->is_callee_direct = call_is_direct(places);
    else if (site->callee != frame->site)
        site->is_callee_direct =
            (is_indirect || jump_leads_to(site, frame)) && !function_may_reenter_itself(places[0]);
    site->callee = frame->site;
    return site->is_callee_direct &&
           (!is_indirect || (evaluate_attribute(caller, site->call, DW_AT_call_target,
                                                DW_AT_GNU_call_site_target, &target) &&
                             arch_code_address(frame->arch, target.low) ==
                                 frame->site->entry + frame->module->bias));
}

struct jump_search {
    const struct value_site *site;
    Dwarf_Die found, callee;
};

static bool pass_other_jumps(const struct call_site *jump, void *context)
{
    struct jump_search *search = context;

    if (jump->is_tail_call && jump->address == search->site->address &&
        call_site_callee(search->site->unit->info, jump->die, &search->callee))
        search->found = jump->die;
    return !search->found.addr;
}

static bool is_no_rival(const struct call_site *jump, void *context)
{
    const struct jump_search *search = context;
    Dwarf_Die callee;

    return !jump->is_tail_call || jump->die.addr == search->found.addr ||
           (call_site_callee(search->site->unit->info, jump->die, &callee) &&
            callee.addr != search->callee.addr);
}

/* Where a function has several jumps to one callee, nothing shows which of them it took. */
static Dwarf_Die find_call(const struct value_frame *caller)
{
    Dwarf_Die function = caller->site->function;
    struct jump_search search = {caller->site};
    struct call_site call = {0};
    uint64_t return_address = caller->named->machine->pc - caller->module->bias;

    if (caller->named->kind == INQUEST_FRAME_TAIL_CALL)
        return !function_visit_call_sites(function, pass_other_jumps, &search) &&
                       function_visit_call_sites(function, is_no_rival, &search)
                   ? search.found
                   : call.die;
    /* gcc puts a call site in its block, which is far quicker to search than a large function. */
    if (!function_call_site(caller->site->block, return_address, &call))
        function_call_site(function, return_address, &call);
    return call.die;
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

static bool ask_caller(struct value_frame *frame, const struct passed_argument *wanted,
                       struct typed_number *value)
{
    struct value_frame *caller = caller_of(frame);

    if (!caller || caller->is_guess)
        return false;
    if (!caller->site->is_call_sought)
        caller->site->call = find_call(caller);
    caller->site->is_call_sought = true;
    if (!caller->site->call.addr)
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

/* In a recursion, each frame's argument may be given in terms of its caller's, so answers are kept.
 */
struct entry_answer {
    struct entry_answer *next;
    struct passed_argument question;
    bool is_known;
    struct typed_number value;
};

bool frame_entry_value(struct value_frame *frame, const struct passed_argument *wanted,
                       struct typed_number *value)
{
    struct entry_answer answer = {.question = *wanted};

    for (const struct entry_answer *kept = frame->entry_answers; kept; kept = kept->next)
        if (kept->question.reg == wanted->reg && kept->question.is_pointee == wanted->is_pointee &&
            kept->question.parameter == wanted->parameter) {
            if (kept->is_known)
                *value = kept->value;
            return kept->is_known;
        }
    answer.is_known = ask_caller(frame, wanted, value);
    answer.value = *value;
    answer.next = frame->entry_answers;
    if (!evaluation_is_cut_short(frame->model))
        frame->entry_answers = arena_copy(&frame->model->unwinder->arena, &answer, sizeof answer);
    return answer.is_known;
}
