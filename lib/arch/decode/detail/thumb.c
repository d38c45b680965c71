/* Thumb and Thumb-2 in detail. Addresses of this code are odd. */
#include "lib/arch/decode/detail/arm.h"

static void detail_short_transfer(uint32_t half, struct instruction *out)
{
    static const struct transfer indexed[] = {{0, TRANSFER_STORE, 4}, {1, TRANSFER_STORE, 2},
                                              {2, TRANSFER_STORE, 1}, {3, TRANSFER_LOAD_SIGNED, 1},
                                              {4, TRANSFER_LOAD, 4},  {5, TRANSFER_LOAD, 2},
                                              {6, TRANSFER_LOAD, 1},  {7, TRANSFER_LOAD_SIGNED, 2}};
    const struct transfer *transfer = &indexed[bits(half, 11, 9)];
    unsigned group = bits(half, 15, 12), rt = bits(half, 2, 0), rn = bits(half, 5, 3);

    if (group == 5)
        emit_transfer(out, transfer->kind, transfer->size, rt,
                      emit_indexed(out, REGISTER_ADDRESS, rn, bits(half, 8, 6), 0), 0);
    else /* bytes, then halfwords */
        emit_transfer(out, bits(half, 11, 11) ? TRANSFER_LOAD : TRANSFER_STORE, group - 6, rt, rn,
                      (int64_t)bits(half, 10, 6) * (group - 6));
}

static void detail_short(uint32_t half, struct instruction *out)
{
    unsigned rd = bits(half, 2, 0), rm = bits(half, 5, 3), group = bits(half, 15, 11);

    if (group == 1 || group == 2) { /* lsr, asr */
        emit_set(out, rd, arm_shifted(out, rm, group, bits(half, 10, 6)), 0);
    } else if (group == 5) {
        arm_operate_on_constant(out, ARM_CMP, 0, bits(half, 10, 8), bits(half, 7, 0));
    } else if (bits(half, 15, 6) == 0x10a) {
        emit_compare(out, rd, rm, 4);
    } else if (bits(half, 15, 8) == 0x45) {
        emit_compare(out, bits(half, 7, 7) << 3 | rd, bits(half, 6, 3), 4);
    } else if (bits(half, 15, 6) == 0x10d) {
        emit_multiply(out, rd, rd, rm);
    } else if (IS_AMONG(bits(half, 15, 12), 5, 7, 8)) {
        detail_short_transfer(half, out);
    } else if (bits(half, 15, 8) == 0xb2) { /* sxth, sxtb, uxth, uxtb */
        emit_extend(out, rd, rm, 2 - bits(half, 6, 6), !bits(half, 7, 7));
    } else if ((half & 0xf500) == 0xb100) { /* cbz, cbnz */
        emit_compare(out, rd, REGISTER_NONE, 4);
        out->when = condition_of(bits(half, 11, 11));
    } else if (bits(half, 15, 12) == 0xd) {
        out->when = condition_of(bits(half, 11, 8));
    }
}

static void detail_long_arithmetic(uint32_t word, struct instruction *out)
{
    static const uint8_t operations[16] = {ARM_AND,
                                           ARM_BIC,
                                           ARM_ORR,
                                           [3 ... 7] = ARM_OTHER_OPERATION,
                                           ARM_ADD,
                                           [9 ... 12] = ARM_OTHER_OPERATION,
                                           ARM_SUB,
                                           ARM_RSB,
                                           ARM_OTHER_OPERATION};
    unsigned rn = bits(word, 19, 16), rd = bits(word, 11, 8);
    enum arm_operation operation = operations[bits(word, 24, 21)];

    if (rd == ARM_PC)
        operation = operation == ARM_SUB ? ARM_CMP : ARM_OTHER_OPERATION;
    else if (rn == ARM_PC)
        operation = operation == ARM_ORR ? ARM_MOV : ARM_OTHER_OPERATION;
    if (bits(word, 31, 28) == 0xf)
        arm_operate_on_constant(out, operation, rd, rn,
                                thumb_expand_immediate(thumb_immediate_field(word)));
    else
        arm_operate(out, operation, rd, rn,
                    arm_shifted(out, bits(word, 3, 0), bits(word, 5, 4),
                                bits(word, 14, 12) << 2 | bits(word, 7, 6)));
}

static void detail_long_transfer(uint32_t word, struct instruction *out)
{
    bool load = bits(word, 20, 20);
    struct arm_access access = {!load                ? TRANSFER_STORE
                                : bits(word, 24, 24) ? TRANSFER_LOAD_SIGNED
                                                     : TRANSFER_LOAD,
                                1u << bits(word, 22, 21),
                                bits(word, 15, 12),
                                REGISTER_NONE,
                                REGISTER_NONE,
                                {bits(word, 19, 16), bits(word, 11, 0), .before = true}};

    /* Decoding has read a literal, and a narrow load into the pc is a prefetch. */
    if (access.addressing.base == ARM_PC || (access.first == ARM_PC && access.size != 4))
        return;
    if (!bits(word, 23, 23) && bits(word, 11, 11)) {
        access.addressing = thumb_short_offset(word);
    } else if (!bits(word, 23, 23)) {
        access.index = arm_shifted(out, bits(word, 3, 0), 0, bits(word, 5, 4));
        access.addressing.offset = 1;
    }
    arm_detail_access(out, access, 0);
}

/* Exclusive transfers, and branches by a table. Decoding has the pairs. */
static void detail_exclusive(uint32_t word, uint64_t pc, struct instruction *out)
{
    unsigned rn = bits(word, 19, 16), rt = bits(word, 15, 12), scale = bits(word, 5, 4);
    bool load = bits(word, 20, 20);

    if (!bits(word, 23, 23)) {
        emit_transfer(out, load ? TRANSFER_LOAD : TRANSFER_WRITE, 4, rt, rn,
                      4 * (int64_t)bits(word, 7, 0));
    } else if (out->flow == FLOW_JUMP) { /* tbb, tbh */
        emit_indexed(out, REGISTER_ADDRESS, arm_source(out, rn, pc), bits(word, 3, 0), scale);
        emit_transfer(out, TRANSFER_READ, 1u << scale, REGISTER_NONE, REGISTER_ADDRESS, 0);
        emit_bitwise(out, EFFECT_SHIFT, REGISTER_OPERAND, REGISTER_OPERAND, 1);
        emit_set(out, REGISTER_SCRATCH, REGISTER_OPERAND, (int64_t)pc + 1);
    } else {
        emit_transfer(out,
                      !load        ? TRANSFER_WRITE
                      : scale == 3 ? TRANSFER_READ
                                   : TRANSFER_LOAD,
                      1u << scale, rt, rn, 0);
        emit_clobber(out, load && scale == 3 ? bits(word, 11, 8) : REGISTER_NONE);
    }
}

static void detail_long(uint32_t word, uint64_t address, struct instruction *out)
{
    unsigned group = bits(word, 28, 25), rd = bits(word, 11, 8), ra = bits(word, 15, 12);

    if ((word & 0xff600000) == 0xe8400000) {
        detail_exclusive(word, address + 3, out);
    } else if (group == 5 || ((group & 0xd) == 8 && !bits(word, 15, 15))) {
        detail_long_arithmetic(word, out);
    } else if ((word & 0xf800d000) == 0xf0008000) {
        out->when = condition_of(bits(word, 25, 22));
    } else if ((word & 0xff100000) == 0xf9000000) {
        arm_detail_structure(out, word);
    } else if (group == 0xc) {
        detail_long_transfer(word, out);
    } else if ((word & 0xffaff0f0) == 0xfa0ff080) { /* sxth, uxth, sxtb, uxtb */
        emit_extend(out, rd, bits(word, 3, 0), 2 - bits(word, 22, 22), !bits(word, 20, 20));
    } else if ((word & 0xfff000f0) == 0xfb000000) { /* mul, mla */
        emit_multiply(out, REGISTER_OPERAND, bits(word, 19, 16), bits(word, 3, 0));
        emit_sum(out, false, rd, REGISTER_OPERAND, ra == ARM_PC ? REGISTER_NONE : ra);
    } else if (group == 6 || group == 7) {
        arm_detail_coprocessor(out, word, thumb_aligned_pc(address));
    }
}

void detail_thumb(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    uint32_t first, second;

    if (!code_fetch(code, address - 1, 2, &first))
        return;
    if (out->size == 2)
        detail_short(first, out);
    else if (code_fetch(code, address + 1, 2, &second))
        detail_long(first << 16 | second, address, out);
}
