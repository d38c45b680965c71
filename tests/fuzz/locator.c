/* Input: see program.h. */
#include "lib/unwind/locator/locator.h"

#include "tests/fuzz/program.h"

static bool is_register(unsigned number)
{
    return number < TRACED_REGISTER_COUNT || number == REGISTER_NONE;
}

static void check_instruction(struct code *code, const struct instruction *instruction)
{
    assert(instruction->effect_count <= MAX_EFFECTS);
    for (const struct effect *effect = instruction->effects;
         effect < instruction->effects + instruction->effect_count; effect++)
        assert(is_register(effect->to) && is_register(effect->from) && is_register(effect->other));
    if (instruction->flow == FLOW_CALL)
        locator_call_target(code, instruction);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct program program;
    struct code code = program_read(&program, data, size);
    const struct arch *arch = code.arch;
    struct position position = program.position;
    uint64_t start = program.bounds.start, end = program.bounds.end;
    struct row row;

    for (uint64_t address = start; address < end;) {
        const struct instruction *instruction = code_at(&code, address);
        if (instruction)
            check_instruction(&code, instruction);
        address += instruction ? instruction->size : arch->instruction_alignment;
    }
    if (locator_row(&code, position, &row))
        assert(row.cfa.kind && row.cfa.kind <= RULE_AT && row.return_address.kind <= RULE_AT);
    locator_reach(&code, start, position);
    locator_row_from_entry(&code, start, position, &row);
    locator_calls_directly(&code, start, position.pc);
    trace_to_thread_exit(&code, position.pc);
    code_deinit(&code);
    return 0;
}
