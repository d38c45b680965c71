#include "lib/triage/calls/call_values.h"

#include "lib/frames/state.h"
#include "lib/triage/calls/evaluation.h"
#include "lib/unwind/tables/cfi.h"

#include <sys/param.h>

enum { MAX_FUNCTION_SIZE = 256 << 10 };

const struct instruction *triage_call(const struct triage *triage, size_t caller,
                                      uint64_t *return_address)
{
    const struct inquest_named_frame *frame = triage_named_frame(triage, caller);
    return frame ? frame_state_call(triage->model, frame, return_address) : NULL;
}

bool triage_register(const struct triage *triage, size_t index, unsigned number, uint64_t *value)
{
    const struct inquest_named_frame *frame = triage_named_frame(triage, index);
    struct inquest_value held;

    if (!frame || !frame_state_register(triage->model, frame, number, &held))
        return false;
    *value = bytes_decode(held.bytes, triage->word_size, triage->snapshot->space.format);
    return true;
}

struct function_bounds triage_function_bounds(const struct triage *triage, uint64_t pointer)
{
    const struct code *code = &triage->unwinder->code;
    struct function_bounds function = code->function_at(code->reader.context, pointer);

    if (function.known)
        return function;
    uint64_t address = arch_code_address(code->arch, pointer);
    struct module *module = module_map_find(triage->modules, address);
    struct image *image = module_image(triage->modules, module);
    struct cfi_table *table = image ? cfi_eh_frame(image) : NULL;
    struct fde fde;

    if (!table || cfi_find_fde(table, address - module->bias, &fde) != INQUEST_STEP_FRAME)
        return function;
    uint64_t bias = module->bias + (pointer - address);
    return (struct function_bounds){true, fde.start + bias, fde.end + bias, fde.start + bias};
}

struct call {
    uint64_t address; /* a code pointer */
    struct function_bounds function;
};

static bool find_call(const struct triage *triage, size_t caller, struct call *call)
{
    const struct instruction *instruction = triage_call(triage, caller, &call->address);

    if (!instruction)
        return false;
    call->address -= instruction->size;
    call->function = triage_function_bounds(triage, call->address);
    return call->function.known && call->function.end - call->function.start <= MAX_FUNCTION_SIZE;
}

/* The start of the run of instructions that ends in the call, and that nothing jumps into: a
 * compiler lets several checks that fail share the end of one call. */
static uint64_t find_run(const struct triage *triage, const struct call *call)
{
    struct code *code = &triage->unwinder->code;
    uint64_t start = call->function.start;

    for (uint64_t at = start, next; at < call->function.end; at = next) {
        static const struct instruction invalid = {.flow = FLOW_STOP};
        const struct instruction *instruction = code_at(code, at) ?: &invalid;
        next = at + (instruction->size ?: code->arch->instruction_alignment);
        if (instruction->flow == FLOW_JUMP && instruction->target <= call->address)
            start = MAX(start, instruction->target);
        bool goes_on = instruction->otherwise
                           ? instruction->flow != FLOW_NEXT && !instruction->effect_count
                           : IS_AMONG(instruction->flow, FLOW_NEXT, FLOW_CALL);
        if (at < call->address && !goes_on)
            start = MAX(start, MIN(MAX(next, instruction->otherwise), call->address));
    }
    return start;
}

static void find_toc(struct evaluation *evaluation, uint64_t entry)
{
    struct code *code = &evaluation->triage->unwinder->code;
    struct evaluation prologue = *evaluation;
    struct instruction instruction;

    prologue.registers[code->arch->entry_register] = (struct term){0, entry};
    for (int i = 0; i < 2 && evaluation_fetch(evaluation->triage, entry, &instruction);
         i++, entry += instruction.size)
        evaluation_execute(&prologue, &instruction);
    if (!prologue.registers[code->arch->toc_register].symbol)
        evaluation->registers[code->arch->toc_register] =
            prologue.registers[code->arch->toc_register];
}

static bool run_to_call(struct evaluation *evaluation, uint64_t at, const struct call *call)
{
    struct code *code = &evaluation->triage->unwinder->code;
    struct instruction instruction;

    if (code->arch->toc_register)
        find_toc(evaluation, call->function.entry);
    for (; at < call->address && evaluation_fetch(evaluation->triage, at, &instruction);
         at += instruction.size) {
        evaluation_execute(evaluation, &instruction);
        if (instruction.flow == FLOW_CALL)
            evaluation_pass_call(evaluation);
    }
    return at == call->address && !evaluation->has_failed;
}

/* The registers that the call has preserved show what the symbols in them stand for. */
static void bind_symbols(const struct evaluation *evaluation, size_t caller,
                         struct term bindings[MAX_BINDINGS + 1])
{
    const struct triage *triage = evaluation->triage;
    const struct arch *arch = triage->unwinder->arch;
    uint64_t value;

    for (unsigned number = 0; number < arch->general_count; number++) {
        struct term term = evaluation->registers[number];
        if (term.symbol && (number == arch->sp || arch->preserved & REGISTER_BIT(number)) &&
            triage_register(triage, caller, number, &value))
            *bindings++ = (struct term){term.symbol, value - term.offset};
    }
    *bindings = (struct term){0};
}

bool triage_register_argument(const struct triage *triage, size_t caller, uint64_t earlier,
                              unsigned index, uint64_t *value)
{
    const struct arch *arch = triage->unwinder->arch;
    struct term bindings[MAX_BINDINGS + 1];
    struct evaluation evaluation;
    struct call call;

    if (index >= arch->argument_register_count || !find_call(triage, caller, &call))
        return false;

    uint64_t start = find_run(triage, &call);
    struct stack_window own = {triage->frames[caller].sp,
                               triage->frames[MIN(caller + 1, triage->frame_count - 1)].sp};
    evaluation_init(&evaluation, triage, own, NULL);
    if (!run_to_call(&evaluation, start, &call))
        return false;
    bind_symbols(&evaluation, caller, bindings);
    evaluation_init(&evaluation, triage, own, bindings);
    call.address = earlier ?: call.address;
    run_to_call(&evaluation, start, &call);
    *value = evaluation.registers[arch->argument_registers[index]].offset;
    return !evaluation.registers[arch->argument_registers[index]].symbol;
}

bool triage_call_argument(const struct triage *triage, size_t caller, unsigned index,
                          uint64_t *value)
{
    const struct arch *arch = triage->unwinder->arch;

    if (arch->argument_register_count)
        return triage_register_argument(triage, caller, 0, index, value);
    return triage_register(triage, caller, arch->sp, value) &&
           memory_word(triage->modules, *value + index * triage->word_size, value);
}

size_t triage_earlier_calls(const struct triage *triage, size_t caller, uint64_t *calls,
                            size_t limit)
{
    struct instruction instruction;
    struct call call;
    size_t count = 0;

    if (!find_call(triage, caller, &call))
        return 0;
    for (uint64_t at = find_run(triage, &call);
         at < call.address && evaluation_fetch(triage, at, &instruction); at += instruction.size) {
        if (instruction.otherwise) {
            count = 0;
        } else if (instruction.flow == FLOW_CALL) {
            memmove(calls + 1, calls, (limit - 1) * sizeof *calls);
            *calls = at;
            count = MIN(count + 1, limit);
        }
    }
    return count;
}

const char *triage_call_text(const struct triage *triage, size_t caller, unsigned index)
{
    uint64_t address;

    return triage_call_argument(triage, caller, index, &address)
               ? triage_text(triage, address, MAX_MESSAGE_SIZE)
               : NULL;
}
