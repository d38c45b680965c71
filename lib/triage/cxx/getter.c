#include "lib/triage/cxx/getter.h"

#include "lib/triage/calls/evaluation.h"
#include "lib/triage/text_layout.h"
#include "lib/unwind/locator/callee.h"

enum { MAX_STEPS = 4096, MAX_FORKS = 8, MAX_RESULTS = 2 };
/* No code is here, so that it can stand for the method's caller. */
enum { CALLER = 8 };

struct search {
    const struct triage *triage;
    unsigned steps_left;
    bool has_failed;
    uint64_t results[MAX_RESULTS];
    size_t result_count;
};

static void add_result(struct search *search, uint64_t result)
{
    for (size_t i = 0; i < search->result_count; i++)
        if (search->results[i] == result)
            return;
    if (search->result_count < MAX_RESULTS)
        search->results[search->result_count++] = result;
    else
        search->has_failed = true;
}

/* A method that writes outside its stack may be building the text that it returns. */
static void finish_path(struct search *search, const struct evaluation *evaluation)
{
    const struct arch *arch = search->triage->unwinder->arch;
    struct term result = evaluation->registers[arch_result_register(arch)];

    for (size_t i = 0; i < evaluation->store_count; i++)
        search->has_failed |=
            evaluation->stores[i].address.symbol != evaluation->registers[arch->sp].symbol;
    search->has_failed |= result.symbol || evaluation->has_failed;
    add_result(search, result.offset);
}

static void leave_return_address(struct evaluation *evaluation, unsigned link, uint64_t address)
{
    if (link == REGISTER_NONE)
        evaluation_push(evaluation, (struct term){0, address});
    else
        evaluation->registers[link] = (struct term){0, address};
}

static bool has_select(const struct instruction *instruction)
{
    for (size_t i = 0; i < instruction->effect_count; i++)
        if (instruction->effects[i].kind == EFFECT_SELECT)
            return true;
    return false;
}

static bool sets_tested(const struct instruction *instruction)
{
    return instruction_writes(instruction) & REGISTER_BIT(REGISTER_TESTED);
}

/* Runs the instruction, and returns where control goes. */
static uint64_t step(struct search *search, struct evaluation *evaluation,
                     const struct instruction *instruction, uint64_t at)
{
    evaluation_execute(evaluation, instruction);
    if (instruction->flow == FLOW_CALL)
        leave_return_address(evaluation, instruction->link, at + instruction->size);
    if (instruction->flow == FLOW_NEXT || instruction->target)
        return instruction->target ?: at + instruction->size;
    search->has_failed |= IS_AMONG(instruction->flow, FLOW_SYSCALL, FLOW_STOP) ||
                          evaluation->registers[REGISTER_SCRATCH].symbol;
    return evaluation->registers[REGISTER_SCRATCH].offset;
}

/* Calls are followed too, and each choice that cannot be decided is followed both ways.
 * NOLINTNEXTLINE(misc-no-recursion): `forks` bounds it */
static void follow(struct search *search, struct evaluation evaluation, uint64_t at, unsigned forks)
{
    struct instruction instruction;

    for (bool has_tested = false; at != CALLER; has_tested = sets_tested(&instruction)) {
        search->has_failed |= forks > MAX_FORKS || !search->steps_left ||
                              !evaluation_fetch(search->triage, at, &instruction);
        if (search->has_failed)
            return;
        search->steps_left--;
        /* A path that fails a check, such as that of the stack's canary, has no result. */
        if (instruction.flow == FLOW_CALL && !instruction.otherwise &&
            callee_of(&search->triage->unwinder->code, instruction.target).never_returns)
            return;
        if (has_select(&instruction)) {
            struct evaluation second = evaluation;
            second.choice = CHOOSE_SECOND;
            uint64_t next = step(search, &second, &instruction, at);
            follow(search, second, next, ++forks);
        }
        evaluation.choice = CHOOSE_FIRST;
        if (!instruction.otherwise) {
            at = step(search, &evaluation, &instruction, at);
            continue;
        }
        struct evaluation taken = evaluation;
        uint64_t next = step(search, &taken, &instruction, at);
        struct term tested = taken.registers[REGISTER_TESTED];
        bool is_decided =
            instruction.when && !tested.symbol && (has_tested || sets_tested(&instruction));
        if (!is_decided || (instruction.when == WHEN_ZERO) == !tested.offset) {
            if (!is_decided)
                follow(search, evaluation, instruction.otherwise, ++forks);
            evaluation = taken;
            at = next;
        } else {
            at = instruction.otherwise;
        }
    }
    finish_path(search, &evaluation);
}

/* The two results of libc++'s c_str() are just inside the string, and its third word. */
static const char *chosen_text(const struct triage *triage, uint64_t inside, uint64_t outside)
{
    uint64_t string = inside - 1;

    return string % triage->word_size == 0 &&
                   triage_word(triage, string + 2 * triage->word_size) == outside
               ? libcxx_string_text(triage, string)
               : NULL;
}

const char *getter_text(const struct triage *triage, uint64_t method, uint64_t object)
{
    const struct arch *arch = triage->unwinder->arch;
    struct search search = {triage, MAX_STEPS};
    struct evaluation evaluation;

    evaluation_init(&evaluation, triage, (struct stack_window){0, UINT64_MAX}, NULL);
    if (arch->argument_register_count)
        evaluation.registers[arch->argument_registers[0]] = (struct term){0, object};
    else
        evaluation_push(&evaluation, (struct term){0, object});
    if (arch->entry_register)
        evaluation.registers[arch->entry_register] = (struct term){0, method};
    leave_return_address(&evaluation, arch->link, CALLER);
    follow(&search, evaluation, method, 0);

    if (search.has_failed || !search.result_count)
        return NULL;
    if (search.result_count == 1)
        return triage_text(triage, search.results[0], MAX_MESSAGE_SIZE);
    return chosen_text(triage, search.results[0], search.results[1])
               ?: chosen_text(triage, search.results[1], search.results[0]);
}
