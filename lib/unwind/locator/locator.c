#include "lib/unwind/locator/locator.h"

#include "lib/base/array.h"
#include "lib/base/cleanup.h"
#include "lib/unwind/locator/callee.h"

#include <sys/param.h>

enum { NEAR = 2 << 10, FAR = 48 << 10, MAX_STUBS = 4, MAX_REJECTED_ENTRIES = 2000 };

/* The places before a position where a function or a block of one could start, in order. */
struct starts {
    ARRAY(uint64_t) list;
    uint64_t block; /* the last that control cannot fall into */
};

static bool falls_through(struct code *code, const struct instruction *instruction)
{
    if (instruction->flow == FLOW_CALL)
        return instruction->otherwise || !callee_of(code, instruction->target).never_returns;
    return instruction->otherwise || instruction->flow == FLOW_NEXT ||
           instruction->flow == FLOW_SYSCALL;
}

static bool lowers_sp(const struct arch *arch, const struct instruction *instruction)
{
    for (const struct effect *effect = instruction->effects;
         effect < instruction->effects + instruction->effect_count; effect++)
        if (effect->kind == EFFECT_SET && effect->to == arch->sp && effect->from == arch->sp &&
            effect->amount < 0)
            return true;
    return false;
}

/* A sweep from an arbitrary byte finds the instruction boundaries within a few steps. A function
 * starts after a jump, a return or a call, and any padding. Data between functions can hide that
 * place, so the first growth of the stack since then counts too. */
static void find_starts(struct code *code, uint64_t floor, uint64_t distance,
                        struct position position, struct starts *starts)
{
    const struct instruction *call = position.in_call ? code_call_before(code, position.pc) : NULL;
    uint64_t to = position.pc - (call ? call->size : 0), from = MAX(floor, to - MIN(to, distance));
    const struct arch *arch = code->arch;
    bool after_break = true, cut_off = true, grown = false;

    from += (to - from) % arch->instruction_alignment;
    if (arch->mode_flag && !(to & 1))
        from += (to - from) % 4;
    for (uint64_t address = from; address <= to;) {
        const struct instruction *instruction = code_at(code, address);
        if (!instruction) {
            address += arch->instruction_alignment;
            after_break = cut_off = true;
            continue;
        }
        if (!instruction->padding) {
            bool grows = lowers_sp(arch, instruction);
            if (after_break || (grows && !grown))
                ARRAY_PUSH(&starts->list, address);
            if (cut_off)
                starts->block = address;
            grown = grows || (grown && !after_break);
            cut_off = !falls_through(code, instruction);
            after_break = cut_off || (instruction->flow == FLOW_CALL &&
                                      !callee_of(code, instruction->target).is_helper);
        }
        address += instruction->size;
    }
}

static bool row_from_trace(struct code *code, const struct entry_trace *trace, struct row *row)
{
    return trace->reached && !trace->impossible &&
           machine_row_from_entry(&trace->machine, code->arch, row);
}

static bool row_from_symbol(struct code *code, const struct function_bounds *bounds,
                            struct position position, struct row *row)
{
    struct entry_trace trace;

    if (!bounds->entry)
        return false;
    trace_from_entry(code, bounds->entry, bounds, position, 0, &trace);
    if (!trace.reached) {
        struct starts starts = {0};
        find_starts(code, bounds->start, NEAR, position, &starts);
        free(starts.list.items);
        trace_from_entry(code, bounds->entry, bounds, position, starts.block, &trace);
    }
    return row_from_trace(code, &trace, row);
}

/* Tries the places before the position, nearest first. From the middle of a function, a run soon
 * does what no function can: it pops what it never pushed, or calls with its return address
 * unsaved. */
static bool row_from_likely_entry(struct code *code, uint64_t floor, uint64_t distance,
                                  struct position position, struct row *row)
{
    struct starts starts = {0};
    struct entry_trace trace;
    bool found = false;

    find_starts(code, floor, distance, position, &starts);
    for (size_t i = starts.list.count, tries = 0; i-- > 0 && !found && tries < MAX_REJECTED_ENTRIES;
         tries++) {
        trace_from_entry(code, starts.list.items[i], &UNBOUNDED, position, starts.block, &trace);
        found = trace.convincing && row_from_trace(code, &trace, row);
    }
    free(starts.list.items);
    return found;
}

static struct function_bounds bounds_at(struct code *code, struct position position)
{
    return code->function_at(code->reader.context, position.pc - (position.in_call ? 2 : 0));
}

bool locator_row(struct code *code, struct position position, struct row *row)
{
    /* A path to a return with no call on it is a proof, so it is tried first. */
    if (trace_to_return(code, &UNBOUNDED, position, false, row))
        return true;

    struct function_bounds bounds = bounds_at(code, position);
    if (bounds.known)
        return row_from_symbol(code, &bounds, position, row) ||
               trace_to_return(code, &bounds, position, true, row);
    return row_from_likely_entry(code, bounds.start, NEAR, position, row) ||
           trace_to_return(code, &bounds, position, true, row) ||
           row_from_likely_entry(code, bounds.start, FAR, position, row);
}

uint64_t locator_call_target(struct code *code, const struct instruction *call)
{
    uint64_t target = call->target;
    struct machine machine;

    /* call *slot(%rip), as -fno-plt and Rust make them */
    machine_init(&machine, code->arch, false);
    machine_execute(&machine, code->arch, call, 0);
    struct value slot = machine.registers[REGISTER_SCRATCH];
    if (!target && slot.kind == VALUE_LOADED && slot.base == BASE_CONSTANT &&
        !code->read_pointer(code->reader.context, (uint64_t)slot.offset, &target))
        return 0;
    uint64_t next;
    for (int i = 0; i < MAX_STUBS && (next = stub_destination(code, target)); i++)
        target = next;
    return target;
}

bool locator_row_from_entry(struct code *code, uint64_t entry, struct position position,
                            struct row *row)
{
    struct entry_trace trace;

    trace_from_entry(code, entry, &UNBOUNDED, position, 0, &trace);
    return row_from_trace(code, &trace, row);
}

enum reach locator_reach(struct code *code, uint64_t target, struct position position)
{
    struct function_bounds bounds = bounds_at(code, position);
    struct entry_trace trace;

    trace_from_entry(code, target, &UNBOUNDED, position, 0, &trace);
    if (trace.reached || (bounds.known && target >= bounds.start && target < bounds.end))
        return REACH_YES;
    return trace.incomplete ? REACH_UNKNOWN : REACH_NO;
}

bool locator_calls_directly(struct code *code, uint64_t start, uint64_t return_address)
{
    enum { MAX_CALLS = 3 };
    const struct instruction *last;
    struct machine machine;

    machine_init(&machine, code->arch, false);
    for (int i = 0;
         i < MAX_CALLS && (last = run_straight(code, &start, &machine)) && last->flow == FLOW_CALL;
         i++) {
        start += last->size;
        if (start == return_address)
            return true;
        if (last->target != start && !callee_of(code, last->target).is_helper)
            break;
    }
    return false;
}
