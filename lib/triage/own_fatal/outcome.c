#include "lib/triage/own_fatal/outcome.h"

#include "lib/triage/calls/call_values.h"
#include "lib/unwind/locator/paths.h"

enum { MAX_INSTRUCTIONS = 800 };

struct search {
    struct outcome *outcome;
    const struct triage *triage;
    const struct dead_ends *dead_ends;
    struct table visits; /* by address */
    unsigned budget;
};

struct visit {
    unsigned calls; /* on the path that led here */
    bool is_on_path;
};

static bool comes_back(const struct search *search, const struct instruction *call, uint64_t next)
{
    struct code *code = &search->triage->unwinder->code;

    for (size_t i = 0; i < search->dead_ends->count; i++)
        if (search->dead_ends->return_addresses[i] == next ||
            (call->target && search->dead_ends->targets[i] == call->target))
            return false;
    /* The compiler puts nothing after a call that it knows to be the last. */
    struct function_bounds bounds = triage_function_bounds(search->triage, next - call->size);
    if (bounds.known && !bounds_hold(&bounds, code_skip_padding(code, next)))
        return false;
    return call->target == next || !callee_of(code, locator_call_target(code, call)).never_returns;
}

static void follow(struct search *search, uint64_t address, unsigned calls)
{
    struct outcome *outcome = search->outcome;
    const struct visit *earlier = table_get(&search->visits, address);

    if (earlier || outcome->returns) {
        outcome->loops |= earlier && earlier->is_on_path && calls > earlier->calls;
        return;
    }
    const struct instruction *instruction = code_at(&search->triage->unwinder->code, address);
    struct visit *visit =
        instruction && search->budget ? ARENA_NEW(search->triage->arena, struct visit) : NULL;
    if (!visit || !table_put(&search->visits, address, visit)) {
        outcome->is_unsure = true;
        return;
    }
    uint64_t next = address + instruction->size;
    *visit = (struct visit){calls, true};
    search->budget--;
    if (instruction->otherwise)
        follow(search, instruction->otherwise, calls);
    if (instruction->flow == FLOW_RETURN) {
        outcome->returns = true;
    } else if (instruction->flow == FLOW_JUMP && instruction->target) {
        follow(search, instruction->target, calls);
    } else if (instruction->flow == FLOW_JUMP) {
        outcome->is_unsure = true;
    } else if (instruction->flow == FLOW_CALL && comes_back(search, instruction, next)) {
        /* A helper that only reads the pc, or saves registers, is no call of the source's. */
        bool is_real = !callee_of(&search->triage->unwinder->code, instruction->target).is_helper;
        outcome->calls |= is_real;
        follow(search, next, calls + is_real);
    } else if (instruction->flow == FLOW_NEXT || instruction->flow == FLOW_SYSCALL) {
        follow(search, next, calls);
    }
    visit->is_on_path = false;
}

void outcome_explore(struct outcome *outcome, const struct triage *triage,
                     const struct dead_ends *dead_ends, uint64_t start)
{
    struct search search = {outcome, triage, dead_ends, .budget = MAX_INSTRUCTIONS};

    follow(&search, start, 0);
    table_deinit(&search.visits);
}
