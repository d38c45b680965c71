/* x86-64 and i386, through Zydis. */
#include "lib/arch/decode/x86.h"

#ifdef HAS_ZYDIS

const struct x86_mode x86_long_mode = {ZYDIS_MACHINE_MODE_LONG_64,
                                       ZYDIS_STACK_WIDTH_64,
                                       8,
                                       {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15}};
const struct x86_mode x86_legacy_mode = {
    ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32, 4, {0, 1, 2, 3, 4, 5, 6, 7}};

/* REGISTER_NONE unless the operand is all of a general register. */
static unsigned whole_register(const struct x86 *x86, const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER || operand->size != 8 * x86->mode->word_size)
        return REGISTER_NONE;
    return x86_number(x86, operand->reg.value);
}

/* True for an address of the form register + offset, or an absolute one. */
static bool simple_address(const struct x86 *x86, const ZydisDecodedOperand *operand,
                           unsigned *base, int64_t *offset)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index != ZYDIS_REGISTER_NONE ||
        operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
        return false;
    *base = x86_number(x86, operand->mem.base);
    *offset = (int64_t)((uint64_t)operand->mem.disp.value +
                        (operand->mem.base == ZYDIS_REGISTER_RIP ? x86->next : 0));
    return true;
}

static void read_operand(const struct x86 *x86, const ZydisDecodedOperand *operand, unsigned to)
{
    unsigned from = whole_register(x86, operand);
    int64_t offset;

    if (from != REGISTER_NONE)
        emit_set(x86->out, to, from, 0);
    else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        emit_constant(x86->out, to, operand->imm.value.u);
    else if (simple_address(x86, operand, &from, &offset))
        emit_load(x86->out, to, from, offset);
    else
        emit_clobber(x86->out, to);
}

static void set_low_byte(const struct x86 *x86, unsigned number, uint8_t value)
{
    emit_bitwise(x86->out, EFFECT_AND, number, number, ~0xffull);
    emit_bitwise(x86->out, EFFECT_OR, number, number, value);
}

/* With "xor" and "inc", or a move to %al, hand-written code makes a system call's number. */
static bool decode_small_number(const struct x86 *x86)
{
    const ZydisDecodedOperand *target = &x86->operands[0], *source = &x86->operands[1];
    unsigned to = whole_register(x86, target);

    if (x86->decoded.mnemonic == ZYDIS_MNEMONIC_INC && to != REGISTER_NONE)
        emit_set(x86->out, to, to, 1);
    else if (x86->decoded.mnemonic == ZYDIS_MNEMONIC_XOR &&
             target->type == ZYDIS_OPERAND_TYPE_REGISTER && target->size >= 32 &&
             source->type == ZYDIS_OPERAND_TYPE_REGISTER && source->reg.value == target->reg.value)
        emit_constant(x86->out, x86_number(x86, target->reg.value), 0);
    else
        return false;
    return true;
}

static bool decode_move(const struct x86 *x86)
{
    const ZydisDecodedOperand *target = &x86->operands[0], *source = &x86->operands[1];
    unsigned to = whole_register(x86, target), from = whole_register(x86, source), base;
    int64_t offset;

    /* Writing 32 bits of a register clears the rest. */
    if (target->type == ZYDIS_OPERAND_TYPE_REGISTER && target->size == 32 &&
        source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        emit_constant(x86->out, x86_number(x86, target->reg.value), (uint32_t)source->imm.value.u);
    else if (target->type == ZYDIS_OPERAND_TYPE_REGISTER &&
             target->reg.value == ZYDIS_REGISTER_AL && source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        set_low_byte(x86, x86_number(x86, ZYDIS_REGISTER_AL), (uint8_t)source->imm.value.u);
    else if (to != REGISTER_NONE)
        read_operand(x86, source, to);
    else if (from != REGISTER_NONE && simple_address(x86, target, &base, &offset))
        emit_store(x86->out, from, base, offset);
    else
        return false;
    return true;
}

static bool decode_arithmetic(const struct x86 *x86)
{
    const ZydisDecodedOperand *source = &x86->operands[1];
    unsigned to = whole_register(x86, &x86->operands[0]), from = whole_register(x86, source);
    bool subtract = x86->decoded.mnemonic == ZYDIS_MNEMONIC_SUB;
    int64_t offset;

    if (to == REGISTER_NONE)
        return false;
    if (x86->decoded.mnemonic == ZYDIS_MNEMONIC_LEA) {
        if (!simple_address(x86, source, &from, &offset))
            return false;
        x86->out->padding = to == from && !offset;
        emit_set(x86->out, to, from, offset);
    } else if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        emit_set(x86->out, to, to, subtract ? -source->imm.value.s : source->imm.value.s);
    } else if (from != REGISTER_NONE) {
        emit_sum(x86->out, subtract, to, to, from);
    } else {
        return false;
    }
    return true;
}

static void pop_into(const struct x86 *x86, unsigned to)
{
    unsigned sp = x86_number(x86, ZYDIS_REGISTER_RSP);

    emit_load(x86->out, to, sp, 0);
    if (to != sp)
        emit_set(x86->out, sp, sp, x86->mode->word_size);
}

static bool decode_stack(const struct x86 *x86)
{
    unsigned sp = x86_number(x86, ZYDIS_REGISTER_RSP), fp = x86_number(x86, ZYDIS_REGISTER_RBP);

    if (x86->decoded.operand_width != 8 * x86->mode->word_size)
        return false;
    if (x86->decoded.mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        emit_set(x86->out, sp, fp, 0);
        pop_into(x86, fp);
    } else if (x86->decoded.meta.category == ZYDIS_CATEGORY_POP) {
        pop_into(x86, whole_register(x86, &x86->operands[0]));
    } else {
        if (x86->decoded.mnemonic == ZYDIS_MNEMONIC_PUSH)
            read_operand(x86, &x86->operands[0], REGISTER_SCRATCH);
        else
            emit_clobber(x86->out, REGISTER_SCRATCH);
        emit_set(x86->out, sp, sp, -x86->mode->word_size);
        emit_store(x86->out, REGISTER_SCRATCH, sp, 0);
    }
    return true;
}

static bool decode_data(const struct x86 *x86)
{
    switch (x86->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return x86->out->padding = true;
    case ZYDIS_MNEMONIC_MOV:
        return decode_move(x86);
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_INC:
        return decode_small_number(x86);
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        return decode_arithmetic(x86);
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_PUSHFQ:
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_POPFQ:
    case ZYDIS_MNEMONIC_LEAVE:
        return decode_stack(x86);
    default:
        return false;
    }
}

static uint64_t destination(const struct x86 *x86)
{
    const ZydisDecodedOperand *operand = &x86->operands[0];

    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return (x86->next + operand->imm.value.u) &
               (x86->mode->word_size == 8 ? UINT64_MAX : UINT32_MAX);
    read_operand(x86, operand, REGISTER_SCRATCH);
    return 0;
}

/* False if the registers that it writes are still to be marked. */
static bool decode_flow(const struct x86 *x86)
{
    enum { LINUX_INTERRUPT = 0x80 };
    struct instruction *out = x86->out;
    ZydisMnemonic mnemonic = x86->decoded.mnemonic;

    if (mnemonic == ZYDIS_MNEMONIC_CALL) {
        emit_call(out, REGISTER_NONE, destination(x86));
    } else if (mnemonic == ZYDIS_MNEMONIC_JMP) {
        emit_jump(out, destination(x86));
    } else if (mnemonic == ZYDIS_MNEMONIC_RET) {
        out->flow = FLOW_RETURN;
        out->pops = x86->decoded.operand_count_visible ? (uint16_t)x86->operands[0].imm.value.u : 0;
        pop_into(x86, REGISTER_SCRATCH);
    } else if (mnemonic == ZYDIS_MNEMONIC_SYSCALL || mnemonic == ZYDIS_MNEMONIC_SYSENTER ||
               (mnemonic == ZYDIS_MNEMONIC_INT &&
                x86->operands[0].imm.value.u == LINUX_INTERRUPT)) {
        out->flow = FLOW_SYSCALL;
    } else if (mnemonic == ZYDIS_MNEMONIC_INT3 || mnemonic == ZYDIS_MNEMONIC_HLT ||
               mnemonic == ZYDIS_MNEMONIC_UD1 || mnemonic == ZYDIS_MNEMONIC_UD2) {
        out->flow = FLOW_STOP;
        out->padding = mnemonic == ZYDIS_MNEMONIC_INT3;
    } else {
        if (x86->decoded.meta.category == ZYDIS_CATEGORY_COND_BR &&
            x86->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            emit_branch(out, x86->next - out->size, destination(x86));
        return false;
    }
    return true;
}

bool x86_read(struct x86 *x86, const struct x86_mode *mode, const struct code_reader *code,
              uint64_t address)
{
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t size = code->read(code->context, address, bytes, sizeof bytes);
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder, mode->machine, mode->stack);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &x86->decoded, x86->operands)))
        return false;
    x86->mode = mode;
    x86->next = address + x86->decoded.length;
    return true;
}

static bool decode_x86(const struct x86_mode *mode, const struct code_reader *code,
                       uint64_t address, struct instruction *out)
{
    struct x86 x86;

    if (!x86_read(&x86, mode, code, address))
        return false;
    out->size = x86.decoded.length;
    x86.out = out;
    /* No compiler writes the bytes 00 00, so they are zeroed memory and lead nowhere. */
    if (x86.decoded.length == 2 && x86.decoded.mnemonic == ZYDIS_MNEMONIC_ADD &&
        !x86.decoded.opcode && !x86.decoded.raw.modrm.mod && !x86.decoded.raw.modrm.reg &&
        !x86.decoded.raw.modrm.rm) {
        out->flow = FLOW_STOP;
        return true;
    }
    if (decode_flow(&x86) || decode_data(&x86))
        return true;
    for (const ZydisDecodedOperand *operand = x86.operands;
         operand < x86.operands + x86.decoded.operand_count; operand++)
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            emit_clobber(out, x86_number(&x86, operand->reg.value));
    return true;
}

bool decode_x86_64(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    return decode_x86(&x86_long_mode, code, address, out);
}

bool decode_i386(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    return decode_x86(&x86_legacy_mode, code, address, out);
}

#else

bool decode_x86_64(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    (void)code, (void)address, (void)out;
    return false;
}

instruction_decoder decode_i386 __attribute__((alias("decode_x86_64")));

#endif
