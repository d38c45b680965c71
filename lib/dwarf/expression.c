#include "lib/dwarf/expression.h"

#include <dwarf.h>

enum { STACK_DEPTH = 64, MAX_OPERATIONS = 1000 };

/* Errors are left in `code.failed`. */
struct evaluator {
    struct bytes start, code;
    const struct expression_context *context;
    struct number_type generic;
    struct typed_number *stack;
    size_t depth;
};

unsigned expression_take_operation(struct bytes *code)
{
    static const uint8_t standard[256] = {
        [DW_OP_GNU_push_tls_address] = DW_OP_form_tls_address,
        [DW_OP_GNU_implicit_pointer] = DW_OP_implicit_pointer,
        [DW_OP_GNU_entry_value] = DW_OP_entry_value,
        [DW_OP_GNU_const_type] = DW_OP_const_type,
        [DW_OP_GNU_regval_type] = DW_OP_regval_type,
        [DW_OP_GNU_deref_type] = DW_OP_deref_type,
        [DW_OP_GNU_convert] = DW_OP_convert,
        [DW_OP_GNU_reinterpret] = DW_OP_reinterpret,
        [DW_OP_GNU_addr_index] = DW_OP_addrx,
        [DW_OP_GNU_const_index] = DW_OP_constx,
    };
    uint8_t operation = bytes_u8(code);

    return standard[operation] ? standard[operation] : operation;
}

bool expression_is_register(struct bytes code, unsigned *dwarf_number)
{
    unsigned operation = bytes_u8(&code);

    if (operation != DW_OP_regx && (operation < DW_OP_reg0 || operation > DW_OP_reg31))
        return false;
    *dwarf_number = operation == DW_OP_regx ? (unsigned)bytes_uleb(&code) : operation - DW_OP_reg0;
    return !bytes_left(&code) && !code.failed;
}

static void require(struct evaluator *evaluator, bool condition)
{
    if (!condition)
        bytes_fail(&evaluator->code);
}

static void push_typed(struct evaluator *evaluator, struct typed_number number)
{
    if (evaluator->depth == STACK_DEPTH)
        bytes_fail(&evaluator->code);
    else
        evaluator->stack[evaluator->depth++] = number;
}

static void push(struct evaluator *evaluator, uint64_t value)
{
    push_typed(evaluator, number_from_word(evaluator->generic, value));
}

static struct typed_number peek(struct evaluator *evaluator, size_t index)
{
    if (index < evaluator->depth)
        return evaluator->stack[evaluator->depth - 1 - index];
    bytes_fail(&evaluator->code);
    return number_from_word(evaluator->generic, 0);
}

static struct typed_number pop(struct evaluator *evaluator)
{
    struct typed_number number = peek(evaluator, 0);

    evaluator->depth -= evaluator->depth > 0;
    return number;
}

static void push_register(struct evaluator *evaluator, uint64_t number, bool has_offset)
{
    const struct expression_context *context = evaluator->context;
    uint64_t offset = has_offset ? (uint64_t)bytes_sleb(&evaluator->code) : 0, value = 0;

    if (!context->read_register(context->context, number, &value))
        bytes_fail(&evaluator->code);
    push(evaluator, value + offset);
}

static uint64_t load(struct evaluator *evaluator, uint64_t address, size_t size)
{
    const struct expression_context *context = evaluator->context;
    uint64_t value = 0;

    require(evaluator, size && size <= 8 && !(size & (size - 1)) && !evaluator->code.failed &&
                           context->read_memory(context->context, address, size, &value));
    return value;
}

static void branch(struct evaluator *evaluator, bool taken)
{
    int64_t distance = bytes_signed(&evaluator->code, 2);

    if (taken && !evaluator->code.failed)
        evaluator->code = bytes_from(
            evaluator->start, (uint64_t)(evaluator->code.at - evaluator->start.at + distance));
}

static void rotate(struct evaluator *evaluator, size_t count)
{
    struct typed_number top = peek(evaluator, 0);

    peek(evaluator, count - 1);
    if (evaluator->code.failed)
        return;
    struct typed_number *lowest = &evaluator->stack[evaluator->depth - count];
    memmove(lowest + 1, lowest, (count - 1) * sizeof *lowest);
    *lowest = top;
}

static void combine(struct evaluator *evaluator, unsigned operation)
{
    struct typed_number right = pop(evaluator), left = pop(evaluator);

    require(evaluator, number_apply_binary(operation, &left, right, evaluator->generic));
    push_typed(evaluator, left);
}

static struct number_type take_type(struct evaluator *evaluator)
{
    const struct expression_context *context = evaluator->context;
    struct number_type type = evaluator->generic;
    uint64_t offset = bytes_uleb(&evaluator->code);

    require(evaluator, !offset || context->extras->base_type(context->context, offset, &type));
    return type;
}

static struct typed_number load_typed(struct evaluator *evaluator)
{
    size_t size = bytes_u8(&evaluator->code);
    struct number_type type = take_type(evaluator);
    uint64_t address = pop(evaluator).low;
    bool big_endian = evaluator->code.format.big_endian;

    if (size != 16)
        return number_from_word(type, load(evaluator, address, size));
    return (struct typed_number){load(evaluator, address + (big_endian ? 8 : 0), 8),
                                 load(evaluator, address + (big_endian ? 0 : 8), 8), type};
}

/* Runs an operation that needs the context's extras, and sets what it pushes. */
static bool compute_extra(struct evaluator *evaluator, unsigned operation,
                          struct typed_number *result)
{
    const struct expression_extras *extras = evaluator->context->extras;
    void *context = evaluator->context->context;
    struct bytes *code = &evaluator->code;
    uint64_t word;

    switch (operation) {
    case DW_OP_addrx:
    case DW_OP_constx:
        if (!extras->indexed_address(context, bytes_uleb(code), &word))
            return false;
        word += operation == DW_OP_addrx ? evaluator->context->bias : 0;
        *result = number_from_word(evaluator->generic, word);
        return true;
    case DW_OP_form_tls_address:
        return extras->thread_local_address(context, pop(evaluator).low, &result->low);
    case DW_OP_entry_value:
        return extras->entry_value(context, bytes_take(code, bytes_uleb(code)), result);
    case DW_OP_const_type: {
        struct number_type type = take_type(evaluator);
        const uint8_t *bytes = bytes_u8(code) == type.size ? bytes_skip(code, type.size) : NULL;
        if (bytes)
            *result = number_from_bytes(type, bytes, code->format);
        return bytes;
    }
    case DW_OP_regval_type:
        word = bytes_uleb(code);
        return extras->typed_register(context, word, take_type(evaluator), result);
    case DW_OP_deref_type:
        *result = load_typed(evaluator);
        return true;
    case DW_OP_convert:
        *result = pop(evaluator);
        return number_convert(result, take_type(evaluator));
    case DW_OP_reinterpret:
        *result = pop(evaluator);
        word = result->type.size;
        result->type = take_type(evaluator);
        return result->type.size == word;
    case DW_OP_GNU_parameter_ref:
    case DW_OP_GNU_variable_value:
        return extras->referenced_value(context, operation, code, result);
    default:
        return false;
    }
}

static void execute(struct evaluator *evaluator, unsigned operation)
{
    const struct expression_context *context = evaluator->context;
    struct bytes *code = &evaluator->code;
    struct typed_number top = {.type = evaluator->generic};
    uint64_t offset;

    switch (operation) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return push(evaluator, operation - DW_OP_lit0);
    case DW_OP_const1u ... DW_OP_const8s: {
        size_t size = 1u << (operation - DW_OP_const1u) / 2;
        return push(evaluator, operation & 1 ? (uint64_t)bytes_signed(code, size)
                                             : bytes_unsigned(code, size));
    }
    case DW_OP_constu:
        return push(evaluator, bytes_uleb(code));
    case DW_OP_consts:
        return push(evaluator, (uint64_t)bytes_sleb(code));
    case DW_OP_addr:
        return push(evaluator, bytes_word(code) + context->bias);
    case DW_OP_reg0 ... DW_OP_reg31:
        return push_register(evaluator, operation - DW_OP_reg0, false);
    case DW_OP_breg0 ... DW_OP_breg31:
        return push_register(evaluator, operation - DW_OP_breg0, true);
    case DW_OP_regx:
    case DW_OP_bregx:
        return push_register(evaluator, bytes_uleb(code), operation == DW_OP_bregx);
    case DW_OP_call_frame_cfa:
        return context->cfa ? push(evaluator, *context->cfa) : bytes_fail(code);
    case DW_OP_fbreg:
        offset = (uint64_t)bytes_sleb(code);
        return context->frame_base ? push(evaluator, *context->frame_base + offset)
                                   : bytes_fail(code);
    case DW_OP_dup:
        return push_typed(evaluator, peek(evaluator, 0));
    case DW_OP_over:
        return push_typed(evaluator, peek(evaluator, 1));
    case DW_OP_pick:
        return push_typed(evaluator, peek(evaluator, bytes_u8(code)));
    case DW_OP_drop:
        return (void)pop(evaluator);
    case DW_OP_swap:
        return rotate(evaluator, 2);
    case DW_OP_rot:
        return rotate(evaluator, 3);
    case DW_OP_deref:
        return push(evaluator, load(evaluator, pop(evaluator).low, code->format.word_size));
    case DW_OP_deref_size:
        return push(evaluator, load(evaluator, pop(evaluator).low, bytes_u8(code)));
    case DW_OP_abs:
    case DW_OP_neg:
    case DW_OP_not:
        top = pop(evaluator);
        require(evaluator, number_apply_unary(operation, &top));
        return push_typed(evaluator, top);
    case DW_OP_plus_uconst:
        push(evaluator, bytes_uleb(code));
        return combine(evaluator, DW_OP_plus);
    case DW_OP_skip:
        return branch(evaluator, true);
    case DW_OP_bra:
        return branch(evaluator, pop(evaluator).low);
    case DW_OP_nop:
        return;
    default:
        if (operation < DW_OP_lit0)
            return combine(evaluator, operation);
        require(evaluator, context->extras && compute_extra(evaluator, operation, &top));
        return push_typed(evaluator, top);
    }
}

bool expression_evaluate_typed(struct bytes code, const struct expression_context *context,
                               struct typed_number *result)
{
    struct typed_number stack[STACK_DEPTH];
    struct evaluator evaluator = {code, code, context, {code.format.word_size}, stack};

    if (context->pushed)
        push(&evaluator, *context->pushed);
    for (int count = 0; bytes_left(&evaluator.code); count++)
        if (count == MAX_OPERATIONS)
            return false;
        else
            execute(&evaluator, expression_take_operation(&evaluator.code));
    *result = pop(&evaluator);
    return !evaluator.code.failed;
}

bool expression_evaluate(struct bytes code, const struct expression_context *context,
                         uint64_t *result)
{
    struct typed_number number;

    if (!expression_evaluate_typed(code, context, &number))
        return false;
    *result = number.low;
    return true;
}
