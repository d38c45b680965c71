#include "lib/unwind/planted.h"

#include "lib/base/text.h"
#include "lib/elf/symbol_table.h"
#include "lib/unwind/locator/callee.h"
#include "lib/unwind/stack_end.h"
#include "lib/unwind/step.h"

/* Prefixes of symbols. A signal handler makes the interrupted code seem to have called these. */
static const char *const injected_functions[] = {"runtime.sigpanic", "runtime.asyncPreempt",
                                                 "runtime.debugCall", NULL};
/* A stack's first function returns to these. Most such stubs are known by their code too. */
static const char *const exit_stubs[] = {"runtime.goexit", "__start_context", "__startcontext",
                                         NULL};

static bool is_named(struct unwinder *unwinder, const struct frame *frame,
                     const char *const *prefixes)
{
    struct symbol symbol;

    return module_symbol_at(unwinder->map, frame->site->module,
                            frame_lookup_address(unwinder, frame), &symbol) &&
           text_find_prefix(symbol.name, prefixes);
}

bool frame_mark_if_planted(struct unwinder *unwinder, struct frame *frame)
{
    if (frame->interrupted || frame->signal || !frame->site->readable || frame->site->call)
        return false;
    frame_set_pc(unwinder, frame, frame->pc, true);
    return frame->planted = true;
}

bool frame_is_injected(struct unwinder *unwinder, const struct frame *frame)
{
    return is_named(unwinder, frame, injected_functions);
}

/* A program's own trampoline may match none of the usual ones byte for byte. */
static bool recognise_trampoline(struct unwinder *unwinder, struct frame *frame)
{
    const struct row *row = site_row(unwinder, frame->site, ROW_CFI)->row;
    uint64_t address = frame->pc;
    struct machine machine;

    machine_init(&machine, unwinder->arch, false);
    const struct instruction *last = run_straight(&unwinder->code, &address, &machine);
    if (last && last->flow == FLOW_SYSCALL)
        frame->signal = frame_signal_layout(unwinder, frame);
    return frame->signal || (row && row->signal_frame);
}

/* What makecontext() and coroutine libraries leave for a stack's first function to return to. It
 * has no caller, or else it never returns and, unlike a function, has no frame and makes none. */
static bool is_exit_stub(struct unwinder *unwinder, struct site *site)
{
    const struct row *row = site_row(unwinder, site, ROW_CFI)->row;
    struct rule cfa_at_entry = row_at_entry(unwinder->arch).cfa;
    uint64_t pc = site->position.pc;
    struct entry_trace trace;

    if (pc == unwinder->map->snapshot->notes.auxv[AT_ENTRY])
        return false;
    if (row && row->return_address.kind == RULE_UNDEFINED)
        return true;
    if ((row && (row->cfa.base != cfa_at_entry.base || row->cfa.offset != cfa_at_entry.offset)) ||
        !callee_of(&unwinder->code, pc).never_returns)
        return false;
    trace_from_entry(&unwinder->code, pc, &UNBOUNDED, site->position, 0, &trace);
    return trace.impossible || !trace.convincing;
}

/* The bottoms of stacks that no CFI marks as such. */
static bool returns_to_exit(struct unwinder *unwinder, struct site *site)
{
    if (site->call)
        return trace_to_thread_exit(&unwinder->code, site->position.pc);
    return site->readable && is_exit_stub(unwinder, site_at(unwinder, site->position.pc, true));
}

/* Some libraries plant an ordinary function at the bottom of a stack. Only what lies above tells
 * that from a return address that was overwritten with a function's. */
static bool stack_goes_on(struct unwinder *unwinder, const struct frame *frame)
{
    struct frame outer;

    return is_on_main_stack(unwinder, frame) ||
           step_by_frame_pointer(unwinder, frame, &outer) > 0 ||
           bottom_is_further_up(unwinder, frame) ||
           any_code_pointer_above(unwinder, frame, returns_to_exit);
}

void classify_uncalled_return(struct unwinder *unwinder, struct frame *caller)
{
    struct frame damaged = *caller;

    /* Generated code pushes return addresses of its own choosing. It is in no module, so believing
     * one cannot give a wrong name. */
    if (!frame_mark_if_planted(unwinder, caller) || !caller->site->module ||
        recognise_trampoline(unwinder, caller))
        return;
    damaged.site = unwinder->no_code;
    if (is_named(unwinder, caller, exit_stubs) || is_exit_stub(unwinder, caller->site) ||
        !stack_goes_on(unwinder, &damaged))
        caller->ends_stack = true;
    else
        *caller = damaged;
}
