#include "lib/fault/history/tracer.h"

enum { MAX_DEPTH = 8, MAX_INSTRUCTIONS = 300, MAX_PENDING = 32 };

struct scan {
    struct tracer *tracer;
    struct call_summary summary;
    unsigned depth, *budget;
    uint64_t frame_registers;
    struct table seen;
    struct branch {
        uint64_t address, frame_registers;
    } pending[MAX_PENDING];
    size_t pending_count;
};

static struct call_summary summarize(struct tracer *tracer, uint64_t target, unsigned depth,
                                     unsigned *budget);

static bool is_in_frame(const struct scan *scan, struct operand operand)
{
    return operand.reg < REGISTER_COUNT && !operand.is_loaded &&
           scan->frame_registers & REGISTER_BIT(operand.reg);
}

static void scan_effects(struct scan *scan, const struct instruction *instruction)
{
    const struct arch *arch = scan->tracer->code->arch;

    for (size_t i = 0; i < instruction->effect_count; i++)
        if (instruction->effects[i].kind == EFFECT_STORE)
            scan->summary.may_store |= !is_in_frame(
                scan, tracer_operand(scan->tracer, instruction, i, instruction->effects[i].from));
    uint64_t writes = instruction_writes(instruction);
    scan->summary.writes |= writes;
    /* A register that calls preserve, and that is set from the stack pointer, points to the frame.
     */
    for (writes &= arch->preserved & ~REGISTER_BIT(arch->sp); writes; writes &= writes - 1) {
        unsigned reg = (unsigned)__builtin_ctzll(writes);
        struct operand value =
            tracer_operand(scan->tracer, instruction, instruction->effect_count, reg);
        scan->frame_registers &= ~REGISTER_BIT(reg);
        if (is_in_frame(scan, value))
            scan->frame_registers |= REGISTER_BIT(reg);
    }
}

/* False if the code leads where it cannot be followed. */
static bool scan_path(struct scan *scan, uint64_t address)
{
    while (!table_get(&scan->seen, address)) {
        const struct instruction *instruction =
            *scan->budget ? tracer_detail(scan->tracer, address) : NULL;
        if (!instruction || instruction->flow == FLOW_SYSCALL ||
            scan->pending_count == MAX_PENDING || !table_put(&scan->seen, address, scan))
            return false;
        --*scan->budget;
        scan_effects(scan, instruction);
        if (instruction->otherwise) {
            scan->summary.is_straight = false;
            scan->pending[scan->pending_count++] =
                (struct branch){instruction->otherwise, scan->frame_registers};
        }
        address += instruction->size;
        if (instruction->flow == FLOW_RETURN)
            return true;
        if (instruction->flow == FLOW_STOP)
            break;
        if (instruction->flow != FLOW_NEXT && !instruction->target)
            return false;
        if (instruction->flow == FLOW_JUMP) {
            address = instruction->target;
        } else if (instruction->flow == FLOW_CALL && instruction->target != address) {
            struct call_summary inner =
                summarize(scan->tracer, instruction->target, scan->depth + 1, scan->budget);
            scan->summary.writes |= inner.writes;
            scan->summary.may_store |= inner.may_store;
            scan->summary.is_straight &= inner.is_straight;
            if (scan->summary.may_store && !scan->summary.is_straight)
                return false;
        }
    }
    scan->summary.is_straight = false;
    return true;
}

static struct call_summary summarize(struct tracer *tracer, uint64_t target, unsigned depth,
                                     unsigned *budget)
{
    const struct arch *arch = tracer->code->arch;
    uint64_t changeable =
        REGISTER_BITS(0, TRACED_REGISTER_COUNT - 1) & ~arch->preserved & ~REGISTER_BIT(arch->sp);
    struct call_summary anything = {changeable, true},
                        *kept = table_get(&tracer->call_summaries, target);

    if (kept || !target || depth > MAX_DEPTH)
        return kept ? *kept : anything;
    /* Entered first, for a recursive function to find. */
    kept = arena_copy(&tracer->arena, &anything, sizeof anything);
    if (!kept || !table_put(&tracer->call_summaries, target, kept))
        return anything;

    struct scan scan = {
        tracer,
        {arch->link == REGISTER_NONE ? 0 : REGISTER_BIT(arch->link), .is_straight = true},
        depth,
        budget,
        REGISTER_BIT(arch->sp)};
    bool is_whole = scan_path(&scan, target);
    while (is_whole && scan.pending_count) {
        struct branch branch = scan.pending[--scan.pending_count];
        scan.frame_registers = branch.frame_registers;
        is_whole = scan_path(&scan, branch.address);
    }
    table_deinit(&scan.seen);
    scan.summary.writes &= changeable;
    return *kept = is_whole ? scan.summary : anything;
}

struct call_summary tracer_call_summary(struct tracer *tracer, uint64_t target)
{
    unsigned budget = MAX_INSTRUCTIONS;

    return summarize(tracer, target, 0, &budget);
}
