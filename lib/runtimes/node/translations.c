/* For each call that optimised code makes to JavaScript, V8 records how to rebuild the
 * interpreter's frames, should it discard that code meanwhile. V8's own tracebacks come from these
 * translations. */
#include "lib/base/cleanup.h"
#include "lib/runtimes/node/v8.h"

enum {
    /* In deoptimisation data. An entry is a bytecode offset, its translation's offset, and a pc. */
    TRANSLATIONS_INDEX = 0,
    ENTRIES_AFTER_INLININGS = 4,
    ENTRY_SIZE = 3,
    /* The opcodes for JavaScript's frames: two for the interpreter's, then two for built-ins'. */
    INTERPRETED_OPCODES = 2,
    FRAME_OPCODES = 4,
    MAX_OPERANDS = 9,
};

struct operation {
    unsigned opcode;
    uint64_t operands[MAX_OPERANDS];
};

/* A translation may say that its next few operations are those of an earlier one, its basis. */
struct reader {
    const char *operand_counts;
    size_t opcode_count; /* the last is the one that repeats; a higher byte is short for it */
    struct bytes own, basis;
    uint64_t repeats_left;
};

static struct operation read_operation(const struct reader *reader, struct bytes *bytes)
{
    struct operation operation = {bytes_u8(bytes)};

    for (int i = 0; operation.opcode < reader->opcode_count &&
                    i < reader->operand_counts[operation.opcode] - '0';
         i++)
        operation.operands[i] = bytes_uleb(bytes);
    return operation;
}

/* False at the end. */
static bool next_operation(struct reader *reader, struct operation *operation)
{
    struct operation repeated = read_operation(reader, &reader->basis);

    if (!reader->repeats_left) {
        *operation = read_operation(reader, &reader->own);
        if (operation->opcode + 1 < reader->opcode_count)
            return !reader->own.failed;
        reader->repeats_left = operation->opcode < reader->opcode_count
                                   ? operation->operands[0]
                                   : operation->opcode - reader->opcode_count;
    }
    *operation = repeated;
    return reader->repeats_left-- && !reader->basis.failed;
}

/* The sign is the lowest bit. */
static int64_t signed_operand(uint64_t operand)
{
    return operand & 1 ? -(int64_t)(operand >> 1) : (int64_t)(operand >> 1);
}

/* Once a function has baseline code, its shared info points to that, and that to the bytecode. */
static uint64_t bytecode_of(const struct v8 *v8, uint64_t shared)
{
    uint64_t data = v8_field(v8, shared, V8_WORD);

    if (v8_is(v8, data, V8_CODE))
        data = v8_field(v8, data, v8->layout->code_data);
    /* With --interpreted-frames-native-stack, a further object lies between. */
    return v8_is(v8, data, V8_BYTECODE) ? data : v8_field(v8, data, V8_WORD);
}

size_t v8_translate(struct v8 *v8, const struct v8_code *code, int64_t state,
                    struct v8_activation activations[V8_MAX_INLINING_DEPTH])
{
    const struct v8_layout *layout = v8->layout;
    AUTO_FREE void *copy = NULL;

    if (state < 0)
        return 0;
    uint64_t entry =
        layout->inlinings_index + ENTRIES_AFTER_INLININGS + (uint64_t)state * ENTRY_SIZE;
    uint64_t start = v8_element(v8, code->data, entry + 1) >> 32;
    struct bytes all =
        v8_read_array(v8, v8_element(v8, code->data, TRANSLATIONS_INDEX), V8_ARRAY_HEADER, &copy);
    struct reader reader = {layout->translation_operands, strlen(layout->translation_operands),
                            bytes_from(all, start)};

    /* The first operation has the distance back to the basis, and counts all frames and
     * JavaScript's. */
    struct operation operation = read_operation(&reader, &reader.own);
    uint64_t wanted = operation.operands[2] >> 1;
    size_t count = 0;
    reader.basis =
        bytes_from(all, operation.operands[0] ? start - operation.operands[0] : UINT64_MAX);
    read_operation(&reader, &reader.basis);

    while (count < wanted && count < V8_MAX_INLINING_DEPTH && next_operation(&reader, &operation)) {
        unsigned kind = operation.opcode - layout->first_frame_opcode;
        if (kind >= FRAME_OPCODES)
            continue;
        uint64_t shared = v8_literal_function(v8, code, operation.operands[1] >> 1);
        if (!shared)
            return 0;
        activations[count++] = (struct v8_activation){
            shared, kind < INTERPRETED_OPCODES
                        ? v8_bytecode_position(v8, bytecode_of(v8, shared),
                                               signed_operand(operation.operands[0]))
                        : V8_NO_POSITION};
    }
    return count == wanted ? count : 0;
}
