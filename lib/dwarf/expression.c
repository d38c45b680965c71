#include "lib/dwarf/expression.h"

#include <dwarf.h>

enum { STACK_DEPTH = 64, MAX_OPERATIONS = 1000 };

/* Errors are left in `code.failed`. */
struct machine {
    struct bytes start, code;
    const struct expression_context *context;
    uint64_t stack[STACK_DEPTH];
    size_t depth;
};

static void push(struct machine *machine, uint64_t value)
{
    if (machine->depth == STACK_DEPTH)
        bytes_fail(&machine->code);
    else
        machine->stack[machine->depth++] = value & word_mask(machine->code.format);
}

static uint64_t peek(struct machine *machine, size_t index)
{
    if (index < machine->depth)
        return machine->stack[machine->depth - 1 - index];
    bytes_fail(&machine->code);
    return 0;
}

static uint64_t pop(struct machine *machine)
{
    uint64_t value = peek(machine, 0);

    machine->depth -= machine->depth > 0;
    return value;
}

static int64_t as_signed(const struct machine *machine, uint64_t value)
{
    return sign_extend(value, 8 * machine->code.format.word_size);
}

static void push_register(struct machine *machine, uint64_t number, bool has_offset)
{
    const struct expression_context *context = machine->context;
    uint64_t offset = has_offset ? (uint64_t)bytes_sleb(&machine->code) : 0, value = 0;

    if (!context->read_register(context->context, number, &value))
        bytes_fail(&machine->code);
    push(machine, value + offset);
}

static void dereference(struct machine *machine, size_t size)
{
    const struct expression_context *context = machine->context;
    uint64_t address = pop(machine), value = 0;

    if (!size || size > 8 || (size & (size - 1)) || machine->code.failed ||
        !context->read_memory(context->context, address, size, &value))
        bytes_fail(&machine->code);
    push(machine, value);
}

static void branch(struct machine *machine, bool taken)
{
    int64_t distance = bytes_signed(&machine->code, 2);

    if (taken && !machine->code.failed)
        machine->code =
            bytes_from(machine->start, (uint64_t)(machine->code.at - machine->start.at + distance));
}

static uint64_t combine(struct machine *machine, unsigned operation, uint64_t a, uint64_t b)
{
    int64_t signed_a = as_signed(machine, a), signed_b = as_signed(machine, b);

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
    bytes_fail(&machine->code);
    return 0;
}

static void rotate(struct machine *machine, size_t count)
{
    uint64_t top = peek(machine, 0);

    peek(machine, count - 1);
    if (machine->code.failed)
        return;
    uint64_t *lowest = &machine->stack[machine->depth - count];
    memmove(lowest + 1, lowest, (count - 1) * sizeof *lowest);
    *lowest = top;
}

static void execute(struct machine *machine, unsigned operation)
{
    struct bytes *code = &machine->code;
    uint64_t top;

    switch (operation) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return push(machine, operation - DW_OP_lit0);
    case DW_OP_const1u ... DW_OP_const8s: {
        size_t size = 1u << (operation - DW_OP_const1u) / 2;
        return push(machine, operation & 1 ? (uint64_t)bytes_signed(code, size)
                                           : bytes_unsigned(code, size));
    }
    case DW_OP_constu:
        return push(machine, bytes_uleb(code));
    case DW_OP_consts:
        return push(machine, (uint64_t)bytes_sleb(code));
    case DW_OP_addr:
        return push(machine, bytes_word(code) + machine->context->bias);
    case DW_OP_reg0 ... DW_OP_reg31:
        return push_register(machine, operation - DW_OP_reg0, false);
    case DW_OP_breg0 ... DW_OP_breg31:
        return push_register(machine, operation - DW_OP_breg0, true);
    case DW_OP_regx:
    case DW_OP_bregx:
        return push_register(machine, bytes_uleb(code), operation == DW_OP_bregx);
    case DW_OP_call_frame_cfa:
        return machine->context->cfa ? push(machine, *machine->context->cfa) : bytes_fail(code);
    case DW_OP_dup:
        return push(machine, peek(machine, 0));
    case DW_OP_over:
        return push(machine, peek(machine, 1));
    case DW_OP_pick:
        return push(machine, peek(machine, bytes_u8(code)));
    case DW_OP_drop:
        return (void)pop(machine);
    case DW_OP_swap:
        return rotate(machine, 2);
    case DW_OP_rot:
        return rotate(machine, 3);
    case DW_OP_deref:
        return dereference(machine, code->format.word_size);
    case DW_OP_deref_size:
        return dereference(machine, bytes_u8(code));
    case DW_OP_abs:
        top = pop(machine);
        return push(machine, as_signed(machine, top) < 0 ? -top : top);
    case DW_OP_neg:
        return push(machine, -pop(machine));
    case DW_OP_not:
        return push(machine, ~pop(machine));
    case DW_OP_plus_uconst:
        top = pop(machine);
        return push(machine, top + bytes_uleb(code));
    case DW_OP_skip:
        return branch(machine, true);
    case DW_OP_bra:
        return branch(machine, pop(machine));
    case DW_OP_nop:
        return;
    default:
        top = pop(machine);
        return push(machine, combine(machine, operation, pop(machine), top));
    }
}

bool expression_evaluate(struct bytes code, const struct expression_context *context,
                         uint64_t *result)
{
    struct machine machine = {.start = code, .code = code, .context = context};

    if (context->cfa)
        push(&machine, *context->cfa);
    for (int count = 0; bytes_left(&machine.code); count++)
        if (count == MAX_OPERATIONS)
            return false;
        else
            execute(&machine, bytes_u8(&machine.code));
    *result = pop(&machine);
    return !machine.code.failed;
}
