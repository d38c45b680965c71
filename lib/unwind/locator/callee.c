#include "lib/unwind/locator/callee.h"

enum { MAX_STRAIGHT = 40, MAX_DEPTH = 6, MAX_INSTRUCTIONS = 1500, MAX_PENDING = 256 };

const struct instruction *run_straight(struct code *code, uint64_t *address,
                                       struct machine *machine)
{
    for (int i = 0; i < MAX_STRAIGHT; i++) {
        const struct instruction *instruction = code_at(code, *address);
        if (!instruction || instruction->otherwise)
            return NULL;
        machine_execute(machine, code->arch, instruction, *address);
        if (instruction->flow == FLOW_NEXT)
            *address += instruction->size;
        else if (instruction->flow == FLOW_JUMP && instruction->target)
            *address = instruction->target;
        else
            return instruction;
    }
    return NULL;
}

bool syscall_ends_thread(const struct arch *arch, const struct machine *machine)
{
    return value_equal(machine->registers[arch->syscall_register],
                       value_sum(BASE_CONSTANT, arch->exit_syscall));
}

/* A search for a way out of a function. Paths without calls are tried first, which settles most. */
struct exit_search {
    struct code *code;
    struct callee *callee;
    int depth, budget;
    struct table seen;
    uint64_t branches[MAX_PENDING], calls[MAX_PENDING];
    size_t branch_count, call_count;
};

static struct callee analyze_callee(struct code *code, uint64_t target, int depth);

static bool defer(uint64_t *list, size_t *count, uint64_t address)
{
    if (*count == MAX_PENDING)
        return false;
    list[(*count)++] = address;
    return true;
}

/* False once the search is over. */
static bool follow(struct exit_search *search, uint64_t address)
{
    while (!table_get(&search->seen, address)) {
        const struct instruction *instruction = code_at(search->code, address);
        if (!instruction || !search->budget-- || !table_put(&search->seen, address, search) ||
            (instruction->otherwise &&
             !defer(search->branches, &search->branch_count, instruction->otherwise)))
            return false;
        if (instruction->flow == FLOW_RETURN) {
            search->callee->pops = instruction->pops;
            return false;
        }
        if (instruction->flow == FLOW_CALL)
            return defer(search->calls, &search->call_count, address);
        if (instruction->flow == FLOW_STOP)
            break;
        address =
            instruction->flow == FLOW_JUMP ? instruction->target : address + instruction->size;
        if (!address)
            return false;
    }
    return true;
}

static bool follow_past_call(struct exit_search *search, uint64_t address)
{
    const struct instruction *call = code_at(search->code, address);
    uint64_t next = address + call->size;
    struct callee callee =
        analyze_callee(search->code, call->target == next ? 0 : call->target, search->depth + 1);

    return !callee.diverts && (callee.never_returns || follow(search, next));
}

static void search_for_exit(struct code *code, uint64_t target, int depth, struct callee *callee)
{
    struct exit_search search = {
        .code = code, .callee = callee, .depth = depth, .budget = MAX_INSTRUCTIONS};
    bool open = follow(&search, target);

    while (open && (search.branch_count || search.call_count))
        open = search.branch_count ? follow(&search, search.branches[--search.branch_count])
                                   : follow_past_call(&search, search.calls[--search.call_count]);
    if (open)
        callee->never_returns = true;
    table_deinit(&search.seen);
}

static enum flow diversion_to(const struct arch *arch, struct value destination)
{
    if (destination.kind == VALUE_SUM)
        return FLOW_JUMP;
    return destination.kind == VALUE_LOADED && destination.base == arch->sp &&
                   destination.offset == arch_word_size(arch)
               ? FLOW_RETURN
               : FLOW_NEXT;
}

static void analyze_straight_callee(struct code *code, uint64_t target, struct callee *callee)
{
    struct machine machine;

    machine_init(&machine, code->arch, true);
    const struct instruction *last = run_straight(code, &target, &machine);
    if (!last)
        return;
    struct value destination = machine.registers[REGISTER_SCRATCH];
    callee->is_helper = last->flow == FLOW_RETURN && !last->pops;
    if (callee->is_helper && code->arch->link == REGISTER_NONE &&
        !value_equal(destination, machine_entry_return_address(code->arch)))
        callee->diverts = (uint8_t)diversion_to(code->arch, destination);
    callee->is_stub = last->flow == FLOW_JUMP;
    if (callee->is_stub && destination.base == BASE_CONSTANT) {
        uint64_t address = (uint64_t)destination.offset & word_mask(code->arch->notes->format);
        if (destination.kind == VALUE_SUM)
            callee->forwards_to = address;
        else if (!code->read_pointer(code->reader.context, address, &callee->forwards_to))
            callee->forwards_to = 0;
    }
}

static struct callee analyze_callee(struct code *code, uint64_t target, int depth)
{
    struct callee *callee = table_get(&code->callees, target);

    if (callee || !target || depth > MAX_DEPTH)
        return callee ? *callee : (struct callee){0};
    /* Entered first, so that a recursive function finds itself as one that may return. */
    callee = ARENA_NEW(&code->arena, struct callee);
    if (!callee || !table_put(&code->callees, target, callee))
        return (struct callee){0};
    analyze_straight_callee(code, target, callee);
    if (callee->forwards_to) {
        struct callee real = analyze_callee(code, callee->forwards_to, depth + 1);
        callee->never_returns = real.never_returns;
        callee->pops = real.pops;
    } else {
        search_for_exit(code, target, depth, callee);
    }
    return *callee;
}

struct callee callee_of(struct code *code, uint64_t target)
{
    return analyze_callee(code, target, 0);
}

uint64_t stub_destination(struct code *code, uint64_t target)
{
    struct callee callee = {0};

    if (target)
        analyze_straight_callee(code, target, &callee);
    return callee.forwards_to;
}
