/* A32 in detail, and what Thumb shares with it. */
#include "lib/arch/decode/detail/arm.h"

unsigned arm_source(struct instruction *out, unsigned number, uint64_t pc)
{
    if (number != ARM_PC)
        return number;
    emit_constant(out, REGISTER_ADDRESS, pc);
    return REGISTER_ADDRESS;
}

unsigned arm_shifted(struct instruction *out, unsigned number, unsigned type, unsigned amount)
{
    enum { LSL, LSR, ASR };

    if (type == LSL && !amount)
        return number;
    if (type == LSL)
        emit_bitwise(out, EFFECT_SHIFT, REGISTER_SECOND_OPERAND, number, amount);
    else
        emit_shift_right(out, REGISTER_SECOND_OPERAND,
                         type <= ASR && amount ? number : REGISTER_UNKNOWN, amount, type == ASR);
    return REGISTER_SECOND_OPERAND;
}

void arm_operate(struct instruction *out, enum arm_operation operation, unsigned to, unsigned from,
                 unsigned other)
{
    if (operation == ARM_CMP)
        emit_compare(out, from, other, 4);
    else if (operation == ARM_ADD || operation == ARM_SUB)
        emit_sum(out, operation == ARM_SUB, to == ARM_PC ? REGISTER_SCRATCH : to, from, other);
    else if (operation == ARM_RSB && to != ARM_PC)
        emit_sum(out, true, to, other, from);
    else if (operation == ARM_MOV && to != ARM_PC)
        emit_set(out, to, other, 0);
}

void arm_operate_on_constant(struct instruction *out, enum arm_operation operation, unsigned to,
                             unsigned from, uint32_t value)
{
    if (to != ARM_PC && (operation == ARM_AND || operation == ARM_BIC || operation == ARM_ORR))
        emit_bitwise(out, operation == ARM_ORR ? EFFECT_OR : EFFECT_AND, to, from,
                     operation == ARM_BIC ? ~value : value);
    else if (operation == ARM_CMP || operation == ARM_RSB)
        arm_operate(out, operation, to, from, emit_immediate(out, value));
}

void arm_detail_access(struct instruction *out, struct arm_access access, uint64_t pc)
{
    struct arm_addressing addressing = access.addressing;
    unsigned base = arm_source(out, addressing.base, pc), moved = REGISTER_ADDRESS;
    unsigned first = access.first != ARM_PC          ? access.first
                     : access.kind == TRANSFER_STORE ? REGISTER_UNKNOWN
                                                     : REGISTER_SCRATCH;

    if (access.index == REGISTER_NONE)
        emit_set(out, moved, base, addressing.offset);
    else
        emit_sum(out, addressing.offset < 0, moved, base, access.index);
    if (access.second == REGISTER_NONE)
        emit_transfer(out, access.kind, access.size, first, addressing.before ? moved : base, 0);
    else
        emit_transfer_pair(out, access.kind, 4, first, access.second,
                           addressing.before ? moved : base, 0);
    if (addressing.write_back)
        emit_set(out, addressing.base, moved, 0);
}

void arm_detail_coprocessor(struct instruction *out, uint32_t word, uint64_t pc)
{
    bool before = bits(word, 24, 24), upward = bits(word, 23, 23), write_back = bits(word, 21, 21);
    unsigned size = 4 * bits(word, 7, 0), base = bits(word, 19, 16);
    int64_t offset = upward ? size : -(int64_t)size;

    if ((word & 0x0fff0fff) == 0x0e1d0f70) /* mrc from TPIDRURO */
        emit_set(out, bits(word, 15, 12), REGISTER_THREAD, 0);
    if (bits(word, 27, 25) != 6 || bits(word, 11, 9) != 5 || (!before && !upward))
        return;
    if (before && !write_back) /* vldr, vstr */
        size = 4u << bits(word, 8, 8);
    arm_detail_access(out,
                      (struct arm_access){bits(word, 20, 20) ? TRANSFER_READ : TRANSFER_WRITE,
                                          size,
                                          0,
                                          REGISTER_NONE,
                                          REGISTER_NONE,
                                          {base, offset, before, write_back}},
                      pc);
}

/* vld1 and the like. The size of single elements is left open. */
void arm_detail_structure(struct instruction *out, uint32_t word)
{
    static const uint8_t registers[16] = {4, 4, 4, 4, 3, 3, 3, 1, 2, 2, 2};
    unsigned size = bits(word, 23, 23) ? 0 : 8u * registers[bits(word, 11, 8)];
    unsigned base = bits(word, 19, 16), step = bits(word, 3, 0);

    emit_transfer(out, bits(word, 21, 21) ? TRANSFER_READ : TRANSFER_WRITE, size, REGISTER_NONE,
                  base, 0);
    if (step == ARM_SP)
        emit_set(out, base, size ? base : REGISTER_UNKNOWN, size);
    else if (step != ARM_PC)
        emit_sum(out, false, base, base, step);
}

static struct arm_access access_of(uint32_t word, bool has_index, int64_t offset)
{
    bool before = bits(word, 24, 24);

    offset = has_index ? 1 : offset;
    return (struct arm_access){bits(word, 20, 20) ? TRANSFER_LOAD : TRANSFER_STORE,
                               4,
                               bits(word, 15, 12),
                               REGISTER_NONE,
                               has_index ? bits(word, 3, 0) : REGISTER_NONE,
                               {bits(word, 19, 16), bits(word, 23, 23) ? offset : -offset, before,
                                !before || bits(word, 21, 21)}};
}

static void detail_transfer(uint32_t word, uint64_t pc, struct instruction *out)
{
    struct arm_access access = access_of(word, bits(word, 25, 25), bits(word, 11, 0));

    access.size = bits(word, 22, 22) ? 1 : 4;
    if (access.index != REGISTER_NONE)
        access.index = arm_shifted(out, access.index, bits(word, 6, 5), bits(word, 11, 7));
    /* Decoding has read a literal. */
    if (access.index != REGISTER_NONE || access.addressing.base != ARM_PC)
        arm_detail_access(out, access, pc);
}

/* Halfwords, signed bytes and pairs. */
static void detail_extra_transfer(uint32_t word, uint64_t pc, struct instruction *out)
{
    struct arm_access access =
        access_of(word, !bits(word, 22, 22), bits(word, 11, 8) << 4 | bits(word, 3, 0));

    access.size = bits(word, 5, 5) ? 2 : 1;
    if (bits(word, 6, 6) && bits(word, 20, 20)) {
        access.kind = TRANSFER_LOAD_SIGNED;
    } else if (bits(word, 6, 6)) {
        access.kind = bits(word, 5, 5) ? TRANSFER_STORE : TRANSFER_LOAD;
        access.second = (access.first + 1) & 15;
    }
    arm_detail_access(out, access, pc);
}

static void detail_exclusive(uint32_t word, struct instruction *out)
{
    static const uint8_t sizes[] = {4, 8, 1, 2};
    unsigned size = sizes[bits(word, 22, 21)], rt = bits(word, 15, 12);
    bool load = bits(word, 20, 20);

    emit_transfer(out,
                  !load       ? TRANSFER_WRITE
                  : size == 8 ? TRANSFER_READ
                              : TRANSFER_LOAD,
                  size, rt, bits(word, 19, 16), 0);
    emit_clobber(out, load && size == 8 ? rt | 1 : REGISTER_NONE);
}

static void detail_arithmetic(uint32_t word, uint64_t pc, struct instruction *out)
{
    unsigned rn = bits(word, 19, 16), rd = bits(word, 15, 12), rm = bits(word, 3, 0);
    unsigned operation = bits(word, 24, 21);

    if ((word & 0x0fc000f0) == 0x00000090) { /* mul, mla */
        emit_multiply(out, REGISTER_OPERAND, rm, bits(word, 11, 8));
        emit_sum(out, false, rn, REGISTER_OPERAND, bits(word, 21, 21) ? rd : REGISTER_NONE);
    } else if ((word & 0x0f8000f0) == 0x01800090) {
        detail_exclusive(word, out);
    } else if ((word & 0x0e000090) == 0x00000090) {
        if (bits(word, 6, 5))
            detail_extra_transfer(word, pc, out);
    } else if ((word & 0x01900000) == 0x01000000) { /* no data processing: bx, movw and others */
        return;
    } else if (bits(word, 25, 25)) {
        arm_operate_on_constant(
            out, operation, rd, rn == ARM_PC ? REGISTER_UNKNOWN : rn,
            (uint32_t)((bits(word, 7, 0) * 0x100000001ull) >> 2 * bits(word, 11, 8)));
    } else if (!bits(word, 4, 4) && out->flow != FLOW_RETURN &&
               IS_AMONG(operation, ARM_ADD, ARM_SUB, ARM_RSB, ARM_CMP, ARM_MOV)) {
        unsigned other =
            arm_shifted(out, arm_source(out, rm, pc), bits(word, 6, 5), bits(word, 11, 7));
        arm_operate(out, operation, rd, arm_source(out, rn, pc), other);
    }
}

void detail_arm(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    uint32_t word;

    if (address & 1)
        return detail_thumb(code, address, out);
    if (!code_fetch(code, address, 4, &word))
        return;
    unsigned group = bits(word, 27, 25);
    out->when = condition_of(bits(word, 31, 28));
    if ((word & 0xff100000) == 0xf4000000)
        arm_detail_structure(out, word);
    else if (bits(word, 31, 28) == 0xf)
        return;
    else if (group < 2)
        detail_arithmetic(word, address + 8, out);
    else if ((word & 0x0faf0ff0) == 0x06af0070) /* sxtb, sxth, uxtb, uxth */
        emit_extend(out, bits(word, 15, 12), bits(word, 3, 0), 1 + bits(word, 20, 20),
                    !bits(word, 22, 22));
    else if (group == 2 || (group == 3 && !bits(word, 4, 4)))
        detail_transfer(word, address + 8, out);
    else if (group > 5)
        arm_detail_coprocessor(out, word, address + 8);
}
