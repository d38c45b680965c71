/* Input: an architecture, a byte of flags, two for the offset of the pc, then machine code. */
#include "lib/unwind/locator/locator.h"

#include "tests/fuzz/fuzz.h"

enum { BASE = 0x10000 };
enum { IN_CALL = 1, HAS_SYMBOL = 2, SECOND_MODE = 4 };

struct program {
    struct bytes bytes;
    struct function_bounds bounds;
};

static size_t read_code(void *program, uint64_t address, void *buffer, size_t size)
{
    struct bytes bytes = bytes_from(((struct program *)program)->bytes, address - BASE);

    size = MIN(size, bytes_left(&bytes));
    memcpy(buffer, bytes.at, size);
    return size;
}

static bool read_pointer(void *program, uint64_t address, uint64_t *pointer)
{
    struct bytes bytes = bytes_from(((struct program *)program)->bytes, address - BASE);

    *pointer = bytes_word(&bytes);
    return !bytes.failed;
}

static struct function_bounds function_at(void *program, uint64_t address)
{
    (void)address;
    return ((struct program *)program)->bounds;
}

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
    struct bytes input = fuzz_input(data, size);
    const struct arch *arch = fuzz_take_arch(&input);
    unsigned flags = bytes_u8(&input), offset = bytes_u16(&input);
    uint64_t start = BASE + (arch->mode_flag && flags & SECOND_MODE),
             end = start + bytes_left(&input);
    struct position position = {start + offset % (end - start + 1), flags & IN_CALL};
    struct program program = {input, {flags & HAS_SYMBOL, start, end, start}};
    struct code code = {arch, {read_code, &program}, function_at, read_pointer};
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
