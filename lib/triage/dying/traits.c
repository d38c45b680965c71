#include "lib/triage/dying/traits.h"

#include "lib/base/known_code.h"
#include "lib/dwarf/reference.h"
#include "lib/dwarf/scopes.h"
#include "lib/dwarf/split_unit.h"
#include "lib/dwarf/types.h"
#include "lib/triage/call_values.h"
#include "lib/triage/dying/calls.h"

enum { MAX_RANGES = 16, MAX_SEARCHED_DIES = 200000 };

struct subject {
    const struct triage *triage;
    const struct inquest_named_frame *frame;
    const struct dead_ends *dead_ends;
    struct module *module;
    struct image *image;
    uint64_t address; /* in its code */
    uint64_t mode;    /* what makes an address of that code into a code pointer */
    struct unit *unit;
    unsigned dies_left;
    struct outcome outcome;
    bool is_declared, is_shared, takes_text;
};

static bool never_returns(struct outcome outcome)
{
    return !outcome.returns && !outcome.is_unsure;
}

/* An inlined call has no one entry, so control is followed from each stretch of its code. */
static struct outcome inlined_outcome(const struct subject *subject, Dwarf_Die *call)
{
    struct outcome outcome = {0};
    Dwarf_Addr base, start, end;
    unsigned count = 0;

    for (ptrdiff_t next = 0;
         count < MAX_RANGES &&
         (next = unit_die_ranges(subject->unit, call, next, &base, &start, &end)) > 0;)
        if (start < end && ++count)
            outcome_explore(&outcome, subject->triage, subject->dead_ends,
                            subject->module->bias + start + subject->mode);
    outcome.is_unsure |= !count || count == MAX_RANGES;
    return outcome;
}

struct inlined_call {
    const void *function; /* its DIE */
    uint64_t line, column;
};

static struct inlined_call inlined_call_of(const struct subject *subject, Dwarf_Die die)
{
    struct inlined_call call = {0};

    die_number(&die, DW_AT_call_line, &call.line);
    die_number(&die, DW_AT_call_column, &call.column);
    if (die_follow_origin(subject->unit->info, &die))
        call.function = die.addr;
    return call;
}

/* The other call must not return either: in this one, the compiler may have folded a test away. */
static bool is_inlined_elsewhere(struct subject *subject, Dwarf_Die *parent,
                                 struct inlined_call call, int depth)
{
    Dwarf_Die child;

    FOR_EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        if (!subject->dies_left)
            break;
        subject->dies_left--;
        struct inlined_call other = tag == DW_TAG_inlined_subroutine
                                        ? inlined_call_of(subject, child)
                                        : (struct inlined_call){0};
        if (other.function && other.function == call.function &&
            (other.line != call.line || other.column != call.column))
            return never_returns(inlined_outcome(subject, &child));
        if (depth < MAX_DIE_NESTING &&
            (other.function || tag_is_block(tag) || tag == DW_TAG_subprogram ||
             tag == DW_TAG_namespace) &&
            is_inlined_elsewhere(subject, &child, call, depth + 1))
            return true;
    }
    return false;
}

static void read_declaration(struct subject *subject, Dwarf_Die die)
{
    struct debug_info *info = subject->unit->info;
    Dwarf_Die child;
    int origins = 0;

    do {
        subject->is_declared |= die_has(&die, DW_AT_noreturn);
        FOR_EACH_CHILD (child, &die) {
            int tag = dwarf_tag(&child);
            subject->is_shared |= tag == DW_TAG_unspecified_parameters && die_has(&die, DW_AT_name);
            if (tag != DW_TAG_formal_parameter || type_kind(type_of(info, child)) != TYPE_POINTER)
                continue;
            subject->takes_text |=
                strcmp(type_bare_name(type_target(type_of(info, child))), "char") == 0;
        }
    } while (origins++ < MAX_ORIGINS && die_follow_origin(info, &die));
}

static void read_dwarf(void *context)
{
    struct subject *subject = context;
    uint64_t address = subject->address - subject->module->bias;
    const struct thread_frames *thread = subject->triage->crashed;
    Dwarf_Die scopes[MAX_SCOPES];
    size_t depth = 0;

    if (!(subject->unit = debug_info_unit(subject->image, address)))
        return;
    while (subject->frame + depth + 1 < thread->named + thread->count &&
           subject->frame[depth].location->inlined)
        depth++;
    if (depth >= unit_scopes(subject->unit, address, scopes))
        return;
    read_declaration(subject, scopes[depth]);
    if (!depth)
        return;
    subject->outcome = inlined_outcome(subject, &scopes[depth]);
    if (never_returns(subject->outcome) && !subject->is_declared && !subject->is_shared)
        subject->is_shared = is_inlined_elsewhere(subject, &subject->unit->root,
                                                  inlined_call_of(subject, scopes[depth]), 0);
}

/* gcc moves the rare part of a function, such as its failure, into one named "NAME.part.0". */
static bool is_split_off(const struct subject *subject)
{
    struct symbol symbol;

    return symbol_table_find(image_symbols(subject->image),
                             subject->address - subject->module->bias, &symbol) &&
           function_is(symbol.name, "*.part");
}

struct traits traits_of(const struct triage *triage, const struct inquest_named_frame *frame,
                        const struct inquest_named_frame *caller, const struct dead_ends *dead_ends)
{
    struct subject subject = {triage,
                              frame,
                              dead_ends,
                              .address = frame->jump ?: frame->machine->lookup_address,
                              .dies_left = MAX_SEARCHED_DIES,
                              .outcome.is_unsure = true};
    bool is_inlined = frame->location->inlined;
    uint64_t pointer = frame->machine->pc, entry = 0, target = 0;

    subject.module = module_map_find(triage->modules, subject.address);
    if (!subject.module || !(subject.image = module_image(triage->modules, subject.module)))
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
    if (frame->location->file && !shortage_check())
        dwarf_try(read_dwarf, &subject);
    finder_blame(subject.image->finder, NULL);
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
