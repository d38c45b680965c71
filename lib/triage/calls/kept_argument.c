#include "lib/triage/calls/kept_argument.h"

#include "lib/triage/calls/call_arguments.h"
#include "lib/triage/calls/call_values.h"
#include "lib/triage/calls/evaluation.h"

enum { MAX_STEPS = 2048, MAX_FORKS = 8 };

struct copy_search {
    uint64_t goal;   /* the address of the frame's call */
    uint64_t callee; /* of that call, which does not return */
    unsigned steps_left;
    bool has_arrived;
    uint64_t holders; /* the registers that hold the argument there, on every path so far */
};

/* Follows each path on from `at`, as far as the goal. */
static void follow_copies(struct copy_search *search, struct evaluation evaluation, uint64_t at,
                          const struct term *passed, unsigned forks)
{
    struct code *code = &evaluation.triage->unwinder->code;
    struct instruction instruction;
    struct term first;

    while (at != search->goal && search->steps_left &&
           evaluation_fetch(evaluation.triage, at, &instruction)) {
        search->steps_left--;
        if (instruction.otherwise && forks < MAX_FORKS)
            follow_copies(search, evaluation, instruction.otherwise, passed, ++forks);
        else if (instruction.otherwise ||
                 !IS_AMONG(instruction.flow, FLOW_NEXT, FLOW_JUMP, FLOW_CALL))
            return;
        evaluation_execute(&evaluation, &instruction);
        if (instruction.flow == FLOW_CALL && instruction.target == search->callee)
            return;
        if (instruction.flow == FLOW_CALL) {
            first = passed ? *passed : evaluation.registers[code->arch->argument_registers[0]];
            passed = &first;
            evaluation_pass_call(&evaluation);
        }
        at = instruction.flow == FLOW_JUMP ? instruction.target : at + instruction.size;
    }
    if (at != search->goal || !passed)
        return;
    search->has_arrived = true;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (!term_equal(evaluation.registers[number], *passed))
            search->holders &= ~REGISTER_BIT(number);
}

bool triage_kept_argument(const struct triage *triage, size_t caller, uint64_t entry,
                          uint64_t *value)
{
    const struct arch *arch = triage->unwinder->arch;
    struct evaluation evaluation;
    uint64_t end;
    const struct instruction *call = triage_call(triage, caller, &end);

    if (!call)
        return false;
    struct copy_search search = {end - call->size, call->target, MAX_STEPS,
                                 .holders = arch->argument_register_count ? arch->preserved : 0};
    evaluation_init(&evaluation, triage, (struct stack_window){0}, NULL);
    /* Symbols do not say which instruction set a function is in. */
    follow_copies(&search, evaluation, entry + (end - triage->frames[caller].pc), NULL, 0);
    if (!search.has_arrived)
        return false;
    if (search.holders &&
        triage_register(triage, caller, (unsigned)__builtin_ctzll(search.holders), value))
        return true;
    struct call_arguments arguments = call_arguments_read(triage, caller);
    return call_argument(&arguments, 0, value);
}
