/* From a place in bytecode or machine code to a place in the source. */
#include "lib/base/cleanup.h"
#include "lib/runtimes/node/v8.h"

enum { FUNCTION_ENTRY = -1 };

static const struct v8_position nowhere = {V8_NO_POSITION, -1};

/* The lowest bit is set for a place in V8's own C++. Both numbers are stored plus one. */
static struct v8_position unpack_position(uint64_t bits)
{
    if (bits & 1)
        return nowhere;
    return (struct v8_position){(int32_t)(bits >> 1 & 0x3fffffff) - 1,
                                (int32_t)(bits >> 31 & 0xffff) - 1};
}

/* Each entry is a step through the code, and a step of the packed position in zigzag form. */
static struct v8_position look_up(struct v8 *v8, uint64_t table, int64_t offset)
{
    AUTO_FREE void *copy = NULL;
    struct bytes entries = v8_read_array(v8, table, V8_ARRAY_HEADER, &copy);
    uint64_t bits = 0;

    for (int64_t at = FUNCTION_ENTRY; bytes_left(&entries);) {
        at += (uint32_t)bytes_uleb(&entries) >> v8->layout->position_flag_bits;
        if (at > offset)
            break;
        uint64_t step = bytes_uleb(&entries);
        bits += step >> 1 ^ -(step & 1);
    }
    return entries.failed ? nowhere : unpack_position(bits);
}

int32_t v8_bytecode_position(struct v8 *v8, uint64_t bytecode, int64_t offset)
{
    if (!v8_is(v8, bytecode, V8_BYTECODE) || offset < FUNCTION_ENTRY ||
        offset >= v8_integer(v8_field(v8, bytecode, V8_WORD)))
        return V8_NO_POSITION;
    return look_up(v8, v8_field(v8, bytecode, v8->layout->bytecode_positions), offset).in_script;
}

int32_t v8_interpreted_position(struct v8 *v8, uint64_t bytecode, uint64_t slot)
{
    /* The slot counts from the bytecode array's tagged address. */
    return v8_is_integer(slot)
               ? v8_bytecode_position(v8, bytecode,
                                      (int64_t)v8_integer(slot) + 1 - v8->layout->bytecode_header)
               : V8_NO_POSITION;
}

static void skip_instruction(const struct v8_layout *layout, size_t opcode_count,
                             struct bytes *bytecode)
{
    enum { WIDE, EXTRA_WIDE };
    unsigned opcode = bytes_u8(bytecode);
    int widening = opcode == WIDE ? 1 : opcode == EXTRA_WIDE ? 3 : 0;

    if (widening)
        opcode = bytes_u8(bytecode);
    if (opcode >= opcode_count)
        bytes_fail(bytecode);
    else
        bytes_skip(bytecode, (uint64_t)(layout->bytecode_sizes[opcode] - '1' +
                                        widening * (layout->wide_operands[opcode] - '0')));
}

/* The table has the size of the prologue, and then that of each instruction's machine code. */
int32_t v8_baseline_position(struct v8 *v8, const struct v8_code *code, uint64_t address)
{
    const struct v8_layout *layout = v8->layout;
    AUTO_FREE void *size_copy = NULL, *bytecode_copy = NULL;
    uint64_t table = v8_field(v8, code->object, (uint64_t)layout->code_data + V8_WORD);
    struct bytes sizes = v8_read_array(v8, table, V8_ARRAY_HEADER, &size_copy);
    struct bytes bytecode = v8_read_array(v8, code->data, layout->bytecode_header, &bytecode_copy);
    size_t length = bytes_left(&bytecode), opcode_count = strlen(layout->bytecode_sizes);
    int64_t offset = FUNCTION_ENTRY;

    for (uint64_t at = code->start + bytes_uleb(&sizes); bytes_left(&bytecode);
         at += bytes_uleb(&sizes)) {
        if (at <= address)
            offset = (int64_t)(length - bytes_left(&bytecode));
        skip_instruction(layout, opcode_count, &bytecode);
    }
    /* Unless both end together, the sizes of instructions are not this V8's. */
    if (bytecode.failed || sizes.failed || bytes_left(&sizes))
        return V8_NO_POSITION;
    return v8_bytecode_position(v8, code->data, offset);
}

struct v8_position v8_optimised_position(struct v8 *v8, const struct v8_code *code,
                                         uint64_t address)
{
    return look_up(v8, v8_field(v8, code->object, (uint64_t)v8->layout->code_data + V8_WORD),
                   (int64_t)(address - code->start));
}

/* An inlining is the call's position, and the function's index among the code's literals. */
uint64_t v8_leave_inlined(const struct v8 *v8, const struct v8_code *code,
                          struct v8_position *position)
{
    enum { INLINING_SIZE = 16 };
    uint64_t inlinings = v8_element(v8, code->data, v8->layout->inlinings_index);
    uint64_t offset = (uint64_t)position->inlining * INLINING_SIZE;

    if (offset >= v8_field(v8, inlinings, V8_WORD) >> 32)
        return 0;
    offset += V8_ARRAY_HEADER;
    struct v8_position call = unpack_position(v8_field(v8, inlinings, offset));
    int32_t index = (int32_t)v8_small_field(v8, inlinings, offset + V8_WORD, 4);
    /* A negative index is the function itself, inlined into itself. */
    uint64_t shared = index < 0 ? code->shared : v8_literal_function(v8, code, (uint64_t)index);
    if (call.inlining >= position->inlining || !shared)
        return 0;
    *position = call;
    return shared;
}
