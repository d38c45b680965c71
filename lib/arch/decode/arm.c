/* A32. An odd address is Thumb code. */
#include "lib/arch/decode/arm_shared.h"

enum { ALWAYS = 0xe, UNCONDITIONAL = 0xf, MAX_CONDITIONAL_RUN = 4 };

static void decode_data_processing(uint32_t word, uint64_t pc, struct instruction *out)
{
    enum { SUB = 2, ADD = 4, TST = 8, CMN = 11, MOV = 13, MVN = 15 };
    unsigned operation = bits(word, 24, 21), rn = bits(word, 19, 16), rd = bits(word, 15, 12);
    unsigned rm = bits(word, 3, 0), rotation = 2 * bits(word, 11, 8);
    uint32_t value = (uint32_t)((bits(word, 7, 0) * 0x100000001ull) >> rotation);
    bool immediate = bits(word, 25, 25), unshifted = !immediate && !bits(word, 11, 4);
    bool sums = operation == ADD || operation == SUB;

    if (operation >= TST && operation <= CMN)
        return;
    if (immediate && sums)
        arm_set(out, rd, rn, operation == SUB ? -(int64_t)value : value, pc);
    else if (immediate && (operation == MOV || operation == MVN))
        emit_constant(out, arm_destination(out, rd), operation == MOV ? value : ~value);
    else if (unshifted && operation == MOV)
        arm_set(out, rd, rm, 0, pc);
    else if (unshifted && sums && rn != ARM_PC && rm != ARM_PC)
        emit_sum(out, operation == SUB, arm_destination(out, rd), rn, rm);
    else
        emit_clobber(out, arm_destination(out, rd));
}

static struct arm_addressing addressing_of(uint32_t word, int64_t size)
{
    bool before = bits(word, 24, 24);
    return (struct arm_addressing){bits(word, 19, 16), bits(word, 23, 23) ? size : -size, before,
                                   !before || bits(word, 21, 21)};
}

/* A transfer that is not followed. */
static void clobber_transfer(uint32_t word, unsigned loaded_count, struct instruction *out)
{
    for (unsigned i = 0; i < loaded_count; i++)
        emit_clobber(out, arm_destination(out, (bits(word, 15, 12) + i) & 15));
    if (addressing_of(word, 0).write_back)
        emit_clobber(out, bits(word, 19, 16));
}

/* Halfwords, signed bytes and pairs. */
static void decode_extra_transfer(uint32_t word, struct instruction *out)
{
    bool load_bit = bits(word, 20, 20), pair = !load_bit && bits(word, 6, 6);
    bool load = pair ? !bits(word, 5, 5) : load_bit;
    uint8_t registers[] = {(uint8_t)bits(word, 15, 12), (bits(word, 15, 12) + 1) & 15};

    if (pair && bits(word, 22, 22))
        arm_transfer(out, load, registers, 2,
                     addressing_of(word, bits(word, 11, 8) << 4 | bits(word, 3, 0)));
    else
        clobber_transfer(word, load ? 1u + pair : 0, out);
}

static void decode_transfer(const struct code_reader *code, uint32_t word, uint64_t pc,
                            struct instruction *out)
{
    struct arm_addressing addressing = addressing_of(word, bits(word, 11, 0));
    uint8_t rt = (uint8_t)bits(word, 15, 12);
    bool load = bits(word, 20, 20);

    if (bits(word, 25, 25) || bits(word, 22, 22)) /* a register offset, or a byte */
        clobber_transfer(word, load, out);
    else if (load && addressing.base == ARM_PC)
        arm_load_literal(code, out, rt, pc + (uint64_t)addressing.offset);
    else
        arm_transfer(out, load, &rt, 1, addressing);
}

static void decode_arithmetic(uint32_t word, uint64_t pc, struct instruction *out)
{
    unsigned rd = bits(word, 15, 12);

    if ((word & 0x0fffffd0) == 0x012fff10) { /* bx, blx */
        arm_branch_exchange(out, bits(word, 3, 0));
        if (bits(word, 5, 5))
            emit_call(out, ARM_LR, 0);
    } else if ((word & 0x0fb00000) == 0x03000000) { /* movw, movt */
        arm_move_half(out, rd, bits(word, 22, 22), bits(word, 19, 16) << 12 | bits(word, 11, 0));
    } else if ((word & 0x0e0000f0) == 0x00000090) { /* multiplications; exclusive transfers */
        emit_clobber(out, bits(word, 24, 24) ? rd : bits(word, 19, 16));
        emit_clobber(out, bits(word, 23, 23) ? rd : REGISTER_NONE);
    } else if ((word & 0x0e000090) == 0x00000090) {
        decode_extra_transfer(word, out);
    } else if ((word & 0x0f900000) == 0x01000000) { /* clz, mrs; halfword multiplications */
        emit_clobber(out, bits(word, 7, 7) ? bits(word, 19, 16) : rd);
    } else {
        decode_data_processing(word, pc, out);
    }
}

static void decode_conditional(const struct code_reader *code, uint32_t word, uint64_t pc,
                               struct instruction *out)
{
    unsigned group = bits(word, 27, 25);

    if (group < 2) {
        decode_arithmetic(word, pc, out);
    } else if ((word & 0x0ff000f0) == 0x07f000f0) { /* udf */
        out->flow = FLOW_STOP;
    } else if (group == 3 &&
               bits(word, 4, 4)) { /* media; of those, divisions name the result first */
        emit_clobber(out, bits(word, 24, 23) == 2 ? bits(word, 19, 16) : bits(word, 15, 12));
    } else if (group < 4) {
        decode_transfer(code, word, pc, out);
    } else if (group == 4) {
        arm_transfer_multiple(out, word);
    } else if (group == 5) { /* b, bl */
        emit_jump(out, (uint32_t)(pc + (uint64_t)signed_bits(word, 23, 0) * 4));
        if (bits(word, 24, 24))
            emit_call(out, ARM_LR, out->target);
    } else if (bits(word, 27, 24) == 0xf) {
        out->flow = FLOW_SYSCALL;
    } else {
        arm_coprocessor(out, word);
    }
}

/* An epilogue can be a run of instructions under one condition. They are skipped together. */
static uint64_t end_of_condition(const struct code_reader *code, uint32_t word, uint64_t address)
{
    unsigned condition = bits(word, 31, 28);

    for (int i = 0; i < MAX_CONDITIONAL_RUN; i++) {
        bool sets_flags = bits(word, 27, 26) == 0 && bits(word, 20, 20);
        address += 4;
        if (sets_flags || !code_fetch(code, address, 4, &word) || bits(word, 31, 28) != condition)
            break;
    }
    return address;
}

bool decode_arm(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    static const uint32_t MOV_LR_PC = 0xe1a0e00f, NOP = 0xe320f000, MOV_R0_R0 = 0xe1a00000;
    uint64_t pc = address + 8;
    uint32_t word, previous;

    if (address & 1)
        return decode_thumb(code, address, out);
    if (address & 2 || !code_fetch(code, address, 4, &word))
        return false;
    out->size = 4;
    out->padding = word == NOP || word == MOV_R0_R0;
    if (bits(word, 31, 25) == 0x7d) /* blx, to Thumb code */
        emit_call(out, ARM_LR,
                  (uint32_t)(pc + (uint64_t)signed_bits(word, 23, 0) * 4 +
                             (bits(word, 24, 24) << 1) + 1));
    else if (bits(word, 31, 28) != UNCONDITIONAL)
        decode_conditional(code, word, pc, out);
    if (bits(word, 31, 28) < ALWAYS)
        out->otherwise = end_of_condition(code, word, address);
    /* How Armv4 calls through a pointer. */
    if (out->flow == FLOW_JUMP && code_fetch(code, address - 4, 4, &previous) &&
        previous == MOV_LR_PC)
        emit_call(out, ARM_LR, out->target);
    return true;
}
