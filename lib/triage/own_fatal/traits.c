#include "lib/triage/own_fatal/traits.h"

#include "lib/base/known_code.h"
#include "lib/frames/declaration.h"
#include "lib/triage/calls/call_values.h"
#include "lib/triage/own_fatal/callers.h"

struct subject {
    const struct triage *triage;
    const struct inquest_named_frame *frame;
    const struct dead_ends *dead_ends;
    struct module *module;
    uint64_t address; /* in its code */
    uint64_t mode;    /* what makes an address of that code into a code pointer */
    struct outcome outcome;
    bool is_declared, is_shared, takes_text;
};

static bool never_returns(struct outcome outcome)
{
    return !outcome.returns && !outcome.is_unsure;
}

/* An inlined call has no one entry, so control is followed from each stretch of its code. */
static struct outcome inlined_outcome(const struct subject *subject, struct stretches code)
{
    struct outcome outcome = {0};

    for (size_t i = 0; i < code.count; i++)
        outcome_explore(&outcome, subject->triage, subject->dead_ends,
                        subject->module->bias + code.starts[i] + subject->mode);
    outcome.is_unsure |= !code.count || code.count == MAX_STRETCHES;
    return outcome;
}

static bool inlining_never_returns(const void *subject, struct stretches code)
{
    return never_returns(inlined_outcome(subject, code));
}

static void read_declaration(struct subject *subject)
{
    struct function_place place = function_place_of(subject->triage->model, subject->frame);
    struct declaration declaration = declaration_at(place);

    subject->is_declared = declaration.is_noreturn;
    subject->is_shared = declaration.is_variadic;
    subject->takes_text = declaration.takes_text;
    if (!declaration.is_known || !place.depth)
        return;
    subject->outcome = inlined_outcome(subject, declaration.inlined_code);
    /* The other call must not return either: in this one, the compiler may have folded a test away.
     */
    if (never_returns(subject->outcome) && !subject->is_declared && !subject->is_shared)
        subject->is_shared = any_other_inlining(place, inlining_never_returns, subject);
}

/* gcc moves the rare part of a function, such as its failure, into one named "NAME.part.0". */
static bool is_split_off(const struct subject *subject)
{
    struct symbol symbol;

    return module_symbol_at(subject->triage->modules, subject->module, subject->address, &symbol) &&
           function_is(symbol.name, "*.part");
}

struct traits traits_of(const struct triage *triage, const struct inquest_named_frame *frame,
                        const struct inquest_named_frame *caller, const struct dead_ends *dead_ends)
{
    struct subject subject = {triage, frame, dead_ends,
                              .address = frame->jump ?: frame->machine->lookup_address,
                              .outcome.is_unsure = true};
    bool is_inlined = frame->location->inlined;
    uint64_t pointer = frame->machine->pc, entry = 0, target = 0;

    subject.module = module_map_find(triage->modules, subject.address);
    if (!module_image(triage->modules, subject.module))
        return (struct traits){0};
    triage_call(triage, frame_index(triage, frame), &pointer);
    subject.mode = pointer - frame->machine->pc;
    if (!is_inlined) {
        const struct instruction *call =
            caller->jump ? NULL : triage_call(triage, frame_index(triage, caller), &pointer);
        /* Without a symbol, the code at the frame's pc may be a cold part of its function. */
        if (frame->location->function)
            entry = triage_function_bounds(
                        triage,
                        arch_code_address(triage->unwinder->arch, subject.address) + subject.mode)
                        .entry;
        if (!entry && call)
            entry = locator_call_target(&triage->unwinder->code, call);
        target = call ? call->target : entry;
        subject.outcome = (struct outcome){.is_unsure = !entry};
        if (entry)
            outcome_explore(&subject.outcome, triage, dead_ends, entry);
        if (subject.outcome.returns)
            return (struct traits){0};
    }
    if (frame->location->file)
        read_declaration(&subject);
    if (!subject.is_declared && !never_returns(subject.outcome))
        return (struct traits){0};

    struct traits traits = {
        true, !subject.outcome.returns && (subject.outcome.loops || subject.outcome.is_unsure),
        subject.is_declared};
    if (!is_inlined && is_split_off(&subject))
        return traits;
    traits.takes_text =
        frame->location->file ? subject.takes_text : !is_inlined && passes_literal(triage, caller);
    traits.calls = subject.outcome.calls;
    /* One that is called through a pointer is a command or a callback, and no helper. */
    traits.is_shared =
        subject.is_shared || (entry && target && has_other_caller(triage, caller, entry, target));
    return traits;
}
