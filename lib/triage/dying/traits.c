#include "lib/triage/dying/traits.h"

#include "lib/base/known_code.h"
#include "lib/dwarf/reference.h"
#include "lib/dwarf/scopes.h"
#include "lib/dwarf/split_unit.h"
#include "lib/dwarf/types.h"
#include "lib/triage/call_values.h"
#include "lib/unwind/locator/paths.h"

#include <fnmatch.h>
#include <sys/param.h>

enum { MAX_ARGUMENTS = 6, MAX_LINE = 1 << 20, MAX_RANGES = 16 };
enum { NEARBY_CODE = 32 << 10, MAX_SEARCHED_DIES = 200000 };

struct subject {
    const struct triage *triage;
    const struct inquest_named_frame *frame, *caller;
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

static size_t machine_index(const struct triage *triage, const struct inquest_named_frame *frame)
{
    return (size_t)(frame->machine - triage->frames);
}

/* NULL unless the argument points into a module's constants. */
static const char *literal_argument(const struct triage *triage, size_t caller, unsigned index)
{
    uint64_t address;

    if (!triage_call_argument(triage, caller, index, &address) ||
        triage_is_writable(triage, address) || !module_map_find(triage->modules, address))
        return NULL;
    return triage_text(triage, address, MAX_MESSAGE_SIZE);
}

static bool is_line_argument(const struct triage *triage, size_t caller, unsigned index)
{
    uint64_t line;

    return index < MAX_ARGUMENTS && triage_call_argument(triage, caller, index, &line) &&
           (uint32_t)line && (uint32_t)line < MAX_LINE;
}

bool passes_own_location(const struct triage *triage, const struct inquest_named_frame *frame)
{
    const char *file = frame->location->file;
    size_t caller = machine_index(triage, frame);

    for (unsigned i = 0; i < MAX_ARGUMENTS; i++) {
        const char *text = literal_argument(triage, caller, i);
        if (text &&
            (file ? strcmp(basename(text), basename(file)) == 0
                  : fnmatch("*.[ch]?(c|h|pp|xx)", text, FNM_EXTMATCH) == 0) &&
            (is_line_argument(triage, caller, i + 1) || is_line_argument(triage, caller, i - 1)))
            return true;
    }
    return false;
}

static bool is_given_literal(const struct subject *subject)
{
    if (subject->frame->location->inlined || subject->caller->kind == INQUEST_FRAME_TAIL_CALL)
        return false;
    for (unsigned i = 0; i < MAX_ARGUMENTS; i++)
        if (literal_argument(subject->triage, machine_index(subject->triage, subject->caller), i))
            return true;
    return false;
}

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

/* A caller that is inlined has copies of one call, which its line shows to be the same. */
static bool is_another_call(const struct subject *subject, uint64_t address, size_t size)
{
    const struct inquest_named_frame *caller = subject->caller;
    uint64_t own = caller->jump ?: caller->machine->lookup_address;

    if (own - address < size)
        return false;
    const struct naming *naming = image_symbolize(subject->image, address - subject->module->bias);
    const struct inquest_location *here = caller->location,
                                  *there = naming ? naming->locations : NULL;
    return there && (!here->line || there->line != here->line ||
                     strcmp(there->function ?: "", here->function ?: "") != 0);
}

/* Only nearby code is read, since a helper that is used at all widely is used there too. */
static bool is_called_near(const struct subject *subject, uint64_t near, uint64_t entry,
                           uint64_t target)
{
    struct code *code = &subject->triage->unwinder->code;
    const struct inquest_module *module = &subject->module->info;
    struct function_bounds self = triage_function_bounds(subject->triage, entry);

    if (near < module->start || near >= module->end)
        return false;
    for (uint64_t at = (near - MIN(near - module->start, NEARBY_CODE)) & ~3ull;
         at < module->end && at < near + NEARBY_CODE;) {
        struct instruction instruction = {0};
        bool is_valid = code->arch->decode(&code->reader, at + subject->mode, &instruction);
        if (is_valid && (instruction.target == entry || instruction.target == target) &&
            !bounds_hold(&self, at + subject->mode) &&
            is_another_call(subject, at, instruction.size))
            return true;
        at += is_valid ? instruction.size : code->arch->instruction_alignment;
    }
    return false;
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
                              caller,
                              dead_ends,
                              .address = frame->jump ?: frame->machine->lookup_address,
                              .dies_left = MAX_SEARCHED_DIES,
                              .outcome.is_unsure = true};
    bool is_inlined = frame->location->inlined;
    uint64_t pointer = frame->machine->pc, entry = 0, target = 0;

    subject.module = module_map_find(triage->modules, subject.address);
    if (!subject.module || !(subject.image = module_image(triage->modules, subject.module)))
        return (struct traits){0};
    triage_call(triage, machine_index(triage, frame), &pointer);
    subject.mode = pointer - frame->machine->pc;
    if (!is_inlined) {
        const struct instruction *call =
            caller->jump ? NULL : triage_call(triage, machine_index(triage, caller), &pointer);
        /* Without a symbol, the code at the frame's pc may be a cold part of its function. */
        if (frame->location->function)
            entry = triage_function_bounds(triage, subject.address + subject.mode).entry;
        if (!entry && call)
            entry = locator_call_target(&triage->unwinder->code, call);
        target = call && call->target ? call->target : entry;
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
    traits.is_given_literal = is_given_literal(&subject);
    traits.says_text = (frame->location->file ? subject.takes_text : traits.is_given_literal) &&
                       subject.outcome.calls;
    traits.is_shared = subject.is_shared ||
                       (entry && (is_called_near(&subject, caller->machine->pc, entry, target) ||
                                  is_called_near(&subject, entry, entry, target)));
    return traits;
}
