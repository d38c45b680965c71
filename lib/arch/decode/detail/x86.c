/* x86-64 and i386 in detail. */
#include "lib/arch/decode/x86.h"

#include "lib/arch/decode/detail/detail.h"

#ifdef HAS_ZYDIS

static bool is_memory(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
}

/* REGISTER_UNKNOWN unless it is a general register, or its low part. */
static unsigned low_part_of(const struct x86 *x86, ZydisRegister reg)
{
    unsigned number = x86_number(x86, reg);

    return number == REGISTER_NONE || (reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH)
               ? REGISTER_UNKNOWN
               : number;
}

/* The address is the register that this returns, plus `offset`. */
static unsigned address_of(const struct x86 *x86, const ZydisDecodedOperand *operand,
                           int64_t *offset)
{
    bool is_relative = operand->mem.base == ZYDIS_REGISTER_RIP;
    unsigned base = x86_number(x86, operand->mem.base);

    *offset = (int64_t)((uint64_t)operand->mem.disp.value + (is_relative ? x86->next : 0));
    if (x86->decoded.address_width != 8 * x86->mode->word_size)
        return REGISTER_UNKNOWN;
    if (operand->mem.index != ZYDIS_REGISTER_NONE)
        base = emit_indexed(x86->out, REGISTER_ADDRESS, base, low_part_of(x86, operand->mem.index),
                            (unsigned)__builtin_ctz(operand->mem.scale | 8));
    if (operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
        base = emit_indexed(x86->out, REGISTER_ADDRESS, REGISTER_THREAD, base, 0);
    return base;
}

static void transfer(const struct x86 *x86, const ZydisDecodedOperand *operand,
                     enum transfer_kind kind, unsigned number)
{
    enum { REPEATS = ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE };
    int64_t offset;
    unsigned base = address_of(x86, operand, &offset);

    emit_transfer(x86->out, kind, x86->decoded.attributes & REPEATS ? 0 : operand->size / 8u,
                  number, base, offset);
}

/* Returns a register whose low bytes are the operand. */
static unsigned read_operand(const struct x86 *x86, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return emit_immediate(x86->out, operand->imm.value.u);
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return low_part_of(x86, operand->reg.value);
    if (!is_memory(operand))
        return REGISTER_UNKNOWN;
    transfer(x86, operand, TRANSFER_READ, REGISTER_NONE);
    return REGISTER_OPERAND;
}

static void write_result(const struct x86 *x86, unsigned from)
{
    const ZydisDecodedOperand *target = x86->operands;
    unsigned size = target->size / 8u;

    if (is_memory(target))
        transfer(x86, target, TRANSFER_STORE, from);
    else if (target->type == ZYDIS_OPERAND_TYPE_REGISTER &&
             low_part_of(x86, target->reg.value) != REGISTER_UNKNOWN)
        emit_sized(x86->out, size < 4 ? EFFECT_SET_LOW : EFFECT_EXTEND,
                   x86_number(x86, target->reg.value), from, size, false);
}

static bool detail_by_constant(const struct x86 *x86, uint64_t amount)
{
    ZydisMnemonic mnemonic = x86->decoded.mnemonic;
    unsigned from = read_operand(x86, x86->operands), to = REGISTER_OPERAND;
    unsigned count = (unsigned)amount & (x86->operands->size == 64 ? 63 : 31);

    if (mnemonic == ZYDIS_MNEMONIC_AND || mnemonic == ZYDIS_MNEMONIC_OR) {
        emit_bitwise(x86->out, mnemonic == ZYDIS_MNEMONIC_AND ? EFFECT_AND : EFFECT_OR, to, from,
                     amount);
    } else if (mnemonic == ZYDIS_MNEMONIC_SHL) {
        emit_bitwise(x86->out, EFFECT_SHIFT, to, from, count);
    } else if (mnemonic == ZYDIS_MNEMONIC_SHR || mnemonic == ZYDIS_MNEMONIC_SAR) {
        emit_extend(x86->out, to, from, x86->operands->size / 8u, mnemonic == ZYDIS_MNEMONIC_SAR);
        emit_shift_right(x86->out, to, to, count, mnemonic == ZYDIS_MNEMONIC_SAR);
    } else {
        emit_set(x86->out, to, from, (int64_t)amount);
    }
    return true;
}

/* Leaves what goes to the first operand in REGISTER_OPERAND. False if it is not followed. */
static bool compute(const struct x86 *x86)
{
    const ZydisDecodedOperand *target = &x86->operands[0], *source = &x86->operands[1];
    ZydisMnemonic mnemonic = x86->decoded.mnemonic;
    unsigned count = x86->decoded.operand_count_visible, to = REGISTER_OPERAND, from;
    struct instruction *out = x86->out;
    int64_t offset;

    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        emit_set(out, to, read_operand(x86, source), 0);
        return true;
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CWDE:
    case ZYDIS_MNEMONIC_CDQE:
        emit_extend(out, to, read_operand(x86, source), source->size / 8u,
                    mnemonic != ZYDIS_MNEMONIC_MOVZX);
        return true;
    case ZYDIS_MNEMONIC_LEA:
        from = address_of(x86, source, &offset);
        emit_set(out, to, from, offset);
        return true;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        from = read_operand(x86, target);
        emit_sum(out, mnemonic == ZYDIS_MNEMONIC_SUB, to, from, read_operand(x86, source));
        return true;
    case ZYDIS_MNEMONIC_NEG:
        emit_sum(out, true, to, REGISTER_NONE, read_operand(x86, target));
        return true;
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        return detail_by_constant(x86, mnemonic == ZYDIS_MNEMONIC_INC ? 1 : UINT64_MAX);
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_SAR:
        return source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
               detail_by_constant(x86, source->imm.value.u);
    case ZYDIS_MNEMONIC_IMUL:
        if (count < 2)
            return false;
        from = read_operand(x86, source);
        emit_multiply(out, to, from, read_operand(x86, &x86->operands[count == 3 ? 2 : 0]));
        return true;
    default:
        if (x86->decoded.meta.category != ZYDIS_CATEGORY_CMOV)
            return false;
        from = read_operand(x86, source);
        emit_select(out, to, from, read_operand(x86, target));
        return true;
    }
}

static void detail_memory_operands(const struct x86 *x86)
{
    for (const ZydisDecodedOperand *operand = x86->operands;
         operand < x86->operands + x86->decoded.operand_count; operand++) {
        bool reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
        bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        if (is_memory(operand) && (reads || writes))
            transfer(x86, operand,
                     !writes ? TRANSFER_READ
                     : reads ? TRANSFER_UPDATE
                             : TRANSFER_WRITE,
                     REGISTER_NONE);
    }
}

static bool is_same_register(const ZydisDecodedOperand *one, const ZydisDecodedOperand *other)
{
    return one->type == ZYDIS_OPERAND_TYPE_REGISTER && other->type == one->type &&
           one->reg.value == other->reg.value;
}

static void detail_x86(const struct x86_mode *mode, const struct code_reader *code,
                       uint64_t address, struct instruction *out)
{
    struct x86 x86;

    if (out->padding || out->flow == FLOW_RETURN || !x86_read(&x86, mode, code, address))
        return;
    x86.out = out;
    const ZydisDecodedOperand *first = &x86.operands[0], *second = &x86.operands[1];
    ZydisMnemonic mnemonic = x86.decoded.mnemonic;
    unsigned sp = x86_number(&x86, ZYDIS_REGISTER_RSP), from;

    if (out->flow != FLOW_NEXT) {
        out->when = mnemonic == ZYDIS_MNEMONIC_JZ    ? WHEN_ZERO
                    : mnemonic == ZYDIS_MNEMONIC_JNZ ? WHEN_NONZERO
                                                     : WHEN_UNKNOWN;
        if (!out->target && (out->flow == FLOW_CALL || out->flow == FLOW_JUMP))
            emit_set(out, REGISTER_SCRATCH, read_operand(&x86, first), 0);
    } else if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
        emit_store(out, read_operand(&x86, first), sp, -mode->word_size);
        emit_set(out, sp, sp, -x86.decoded.operand_width / 8);
    } else if (mnemonic == ZYDIS_MNEMONIC_CMP) {
        from = read_operand(&x86, first);
        emit_compare(out, from, read_operand(&x86, second), first->size / 8u);
    } else if (mnemonic == ZYDIS_MNEMONIC_TEST && is_same_register(first, second)) {
        emit_compare(out, read_operand(&x86, first), REGISTER_NONE, first->size / 8u);
    } else if (mnemonic == ZYDIS_MNEMONIC_DIV || mnemonic == ZYDIS_MNEMONIC_IDIV) {
        emit_sized(out, EFFECT_DIVIDE, REGISTER_NONE, read_operand(&x86, first), first->size / 8u,
                   mnemonic == ZYDIS_MNEMONIC_IDIV);
    } else if (compute(&x86)) {
        write_result(&x86, REGISTER_OPERAND);
    } else if (mnemonic != ZYDIS_MNEMONIC_LEAVE &&
               !IS_AMONG(x86.decoded.meta.category, ZYDIS_CATEGORY_POP, ZYDIS_CATEGORY_PUSH,
                         ZYDIS_CATEGORY_PREFETCH)) {
        detail_memory_operands(&x86);
    }
}

static bool print_x86(const struct x86_mode *mode, const struct code_reader *code, uint64_t address,
                      char *text, size_t size)
{
    static const ZydisFormatterProperty off[] = {
        ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
        ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE};
    ZydisFormatter formatter;
    struct x86 x86;

    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    for (size_t i = 0; i < sizeof off / sizeof *off; i++)
        ZydisFormatterSetProperty(&formatter, off[i], 0);
    return x86_read(&x86, mode, code, address) &&
           ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &x86.decoded, x86.operands,
                                                        x86.decoded.operand_count_visible, text,
                                                        size, ZYDIS_RUNTIME_ADDRESS_NONE, NULL));
}

void detail_x86_64(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    detail_x86(&x86_long_mode, code, address, out);
}

void detail_i386(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    detail_x86(&x86_legacy_mode, code, address, out);
}

bool print_x86_64(const struct code_reader *code, uint64_t address, char *text, size_t size)
{
    return print_x86(&x86_long_mode, code, address, text, size);
}

bool print_i386(const struct code_reader *code, uint64_t address, char *text, size_t size)
{
    return print_x86(&x86_legacy_mode, code, address, text, size);
}

#else

void detail_x86_64(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    (void)code, (void)address, (void)out;
}

bool print_x86_64(const struct code_reader *code, uint64_t address, char *text, size_t size)
{
    (void)code, (void)address, (void)text, (void)size;
    return false;
}

instruction_detailer detail_i386 __attribute__((alias("detail_x86_64")));
instruction_printer print_i386 __attribute__((alias("print_x86_64")));

#endif
