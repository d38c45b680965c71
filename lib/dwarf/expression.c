#include "lib/dwarf/expression.h"

#include <dwarf.h>

enum { STACK_DEPTH = 64, MAX_OPERATIONS = 1000 };

/* Errors are left in `code.failed`. */
struct evaluator {
    struct bytes start, code;
    const struct expression_context *context;
    uint64_t stack[STACK_DEPTH];
    size_t depth;
};

static void push(struct evaluator *evaluator, uint64_t value)
{
    if (evaluator->depth == STACK_DEPTH)
        bytes_fail(&evaluator->code);
    else
        evaluator->stack[evaluator->depth++] = value & word_mask(evaluator->code.format);
}

static uint64_t peek(struct evaluator *evaluator, size_t index)
{
    if (index < evaluator->depth)
        return evaluator->stack[evaluator->depth - 1 - index];
    bytes_fail(&evaluator->code);
    return 0;
}

static uint64_t pop(struct evaluator *evaluator)
{
    uint64_t value = peek(evaluator, 0);

    evaluator->depth -= evaluator->depth > 0;
    return value;
}

static int64_t as_signed(const struct evaluator *evaluator, uint64_t value)
{
    return sign_extend(value, 8 * evaluator->code.format.word_size);
}

static void push_register(struct evaluator *evaluator, uint64_t number, bool has_offset)
{
    const struct expression_context *context = evaluator->context;
    uint64_t offset = has_offset ? (uint64_t)bytes_sleb(&evaluator->code) : 0, value = 0;

    if (!context->read_register(context->context, number, &value))
        bytes_fail(&evaluator->code);
    push(evaluator, value + offset);
}

static void dereference(struct evaluator *evaluator, size_t size)
{
    const struct expression_context *context = evaluator->context;
    uint64_t address = pop(evaluator), value = 0;

    if (!size || size > 8 || (size & (size - 1)) || evaluator->code.failed ||
        !context->read_memory(context->context, address, size, &value))
        bytes_fail(&evaluator->code);
    push(evaluator, value);
}

static void branch(struct evaluator *evaluator, bool taken)
{
    int64_t distance = bytes_signed(&evaluator->code, 2);

    if (taken && !evaluator->code.failed)
        evaluator->code = bytes_from(
            evaluator->start, (uint64_t)(evaluator->code.at - evaluator->start.at + distance));
}

static uint64_t combine(struct evaluator *evaluator, unsigned operation, uint64_t a, uint64_t b)
{
    int64_t signed_a = as_signed(evaluator, a), signed_b = as_signed(evaluator, b);

    /* clang-format off */
    switch (operation) {
    case DW_OP_and: return a & b;
    case DW_OP_or: return a | b;
    case DW_OP_xor: return a ^ b;
    case DW_OP_plus: return a + b;
    case DW_OP_minus: return a - b;
    case DW_OP_mul: return a * b;
    case DW_OP_shl: return b < 64 ? a << b : 0;
    case DW_OP_shr: return b < 64 ? a >> b : 0;
    case DW_OP_shra: return (uint64_t)(signed_a >> (b < 64 ? b : 63));
    case DW_OP_eq: return a == b;
    case DW_OP_ne: return a != b;
    case DW_OP_lt: return signed_a < signed_b;
    case DW_OP_le: return signed_a <= signed_b;
    case DW_OP_gt: return signed_a > signed_b;
    case DW_OP_ge: return signed_a >= signed_b;
    default: break;
    }
    /* clang-format on */
    if (operation == DW_OP_mod && b)
        return a % b;
    if (operation == DW_OP_div && b)
        return signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
    bytes_fail(&evaluator->code);
    return 0;
}

static void rotate(struct evaluator *evaluator, size_t count)
{
    uint64_t top = peek(evaluator, 0);

    peek(evaluator, count - 1);
    if (evaluator->code.failed)
        return;
    uint64_t *lowest = &evaluator->stack[evaluator->depth - count];
    memmove(lowest + 1, lowest, (count - 1) * sizeof *lowest);
    *lowest = top;
}

static void execute(struct evaluator *evaluator, unsigned operation)
{
    const struct expression_context *context = evaluator->context;
    struct bytes *code = &evaluator->code;
    uint64_t top;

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
        top = (uint64_t)bytes_sleb(code);
        return context->frame_base ? push(evaluator, *context->frame_base + top) : bytes_fail(code);
    case DW_OP_dup:
        return push(evaluator, peek(evaluator, 0));
    case DW_OP_over:
        return push(evaluator, peek(evaluator, 1));
    case DW_OP_pick:
        return push(evaluator, peek(evaluator, bytes_u8(code)));
    case DW_OP_drop:
        return (void)pop(evaluator);
    case DW_OP_swap:
        return rotate(evaluator, 2);
    case DW_OP_rot:
        return rotate(evaluator, 3);
    case DW_OP_deref:
        return dereference(evaluator, code->format.word_size);
    case DW_OP_deref_size:
        return dereference(evaluator, bytes_u8(code));
    case DW_OP_abs:
        top = pop(evaluator);
        return push(evaluator, as_signed(evaluator, top) < 0 ? -top : top);
    case DW_OP_neg:
        return push(evaluator, -pop(evaluator));
    case DW_OP_not:
        return push(evaluator, ~pop(evaluator));
    case DW_OP_plus_uconst:
        top = pop(evaluator);
        return push(evaluator, top + bytes_uleb(code));
    case DW_OP_skip:
        return branch(evaluator, true);
    case DW_OP_bra:
        return branch(evaluator, pop(evaluator));
    case DW_OP_nop:
        return;
    default:
        top = pop(evaluator);
        return push(evaluator, combine(evaluator, operation, pop(evaluator), top));
    }
}

bool expression_evaluate(struct bytes code, const struct expression_context *context,
                         uint64_t *result)
{
    struct evaluator evaluator = {.start = code, .code = code, .context = context};

    if (context->pushes_cfa)
        execute(&evaluator, DW_OP_call_frame_cfa);
    for (int count = 0; bytes_left(&evaluator.code); count++)
        if (count == MAX_OPERATIONS)
            return false;
        else
            execute(&evaluator, bytes_u8(&evaluator.code));
    *result = pop(&evaluator);
    return !evaluator.code.failed;
}
