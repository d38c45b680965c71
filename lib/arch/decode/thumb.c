/* Thumb and Thumb-2. Addresses of this code are odd, and so are the targets that stay in it. */
#include "lib/arch/decode/arm_shared.h"

static unsigned thumb_size(uint32_t first_half)
{
    return bits(first_half, 15, 11) >= 0x1d ? 4 : 2;
}

uint64_t thumb_aligned_pc(uint64_t address)
{
    return (address + 3) & ~3ull;
}

static void decode_short_arithmetic(uint32_t half, struct instruction *out)
{
    unsigned rd = bits(half, 2, 0), rn = bits(half, 5, 3), rdn = bits(half, 10, 8),
             group = bits(half, 15, 11);
    int64_t small = bits(half, 8, 6), large = bits(half, 7, 0);
    bool subtract = bits(half, 9, 9);

    if (group == 0) /* lsl; by nothing, it is movs */
        emit_bitwise(out, EFFECT_SHIFT, rd, rn, bits(half, 10, 6));
    else if (group == 3 && bits(half, 10, 10))
        emit_set(out, rd, rn, subtract ? -small : small);
    else if (group == 3)
        emit_sum(out, subtract, rd, rn, (unsigned)small);
    else if (group == 4) /* movs */
        emit_constant(out, rdn, (uint64_t)large);
    else if (group == 6 || group == 7) /* adds, subs */
        emit_set(out, rdn, rdn, group == 7 ? -large : large);
    else if (group < 3 ||
             (group == 8 && !IS_AMONG(bits(half, 9, 6), 8, 10, 11))) /* but for comparisons */
        emit_clobber(out, rd);
}

static void decode_high_registers(uint32_t half, uint64_t address, struct instruction *out)
{
    enum { ADD, CMP, MOV, BX };
    unsigned rd = bits(half, 7, 7) << 3 | bits(half, 2, 0), rm = bits(half, 6, 3),
             operation = bits(half, 9, 8);

    if (operation == ADD && rm == ARM_PC) {
        emit_set(out, arm_destination(out, rd), rd, (int64_t)address + 3);
    } else if (operation == ADD) {
        emit_sum(out, false, arm_destination(out, rd), rd, rm);
    } else if (operation == MOV) {
        out->padding = rd == rm;
        arm_set(out, rd, rm, 0, address + 3);
    } else if (operation == BX && rm == ARM_PC) { /* a veneer into A32 */
        emit_jump(out, thumb_aligned_pc(address));
    } else if (operation == BX) {
        arm_branch_exchange(out, rm);
        if (bits(half, 7, 7))
            emit_call(out, ARM_LR, 0);
    }
}

/* The instructions of an IT block look unconditional, so the block is a branch around them. */
static void decode_if_then(const struct code_reader *code, uint32_t half, uint64_t address,
                           struct instruction *out)
{
    out->otherwise = address + 2;
    for (int count = 4 - __builtin_ctz(bits(half, 3, 0));
         count && code_fetch(code, out->otherwise - 1, 2, &half); count--)
        out->otherwise += thumb_size(half);
}

static void decode_miscellaneous(const struct code_reader *code, uint32_t half, uint64_t address,
                                 struct instruction *out)
{
    static const uint32_t STMDB_SP = 0x092d0000, LDMIA_SP = 0x08bd0000;
    unsigned group = bits(half, 11, 8), list = bits(half, 7, 0), extra = bits(half, 8, 8);

    if (group == 0) /* add, sub */
        emit_set(out, ARM_SP, ARM_SP, (int64_t)bits(half, 6, 0) * (bits(half, 7, 7) ? -4 : 4));
    else if ((group & 5) == 1) /* cbz, cbnz */
        emit_branch(out, address, address + 4 + (bits(half, 9, 9) << 6 | bits(half, 7, 3) << 1));
    else if (group == 2 || group == 0xa) /* extensions, rev */
        emit_clobber(out, bits(half, 2, 0));
    else if ((group & 0xe) == 4)
        arm_transfer_multiple(out, STMDB_SP | extra << ARM_LR | list);
    else if ((group & 0xe) == 0xc)
        arm_transfer_multiple(out, LDMIA_SP | extra << ARM_PC | list);
    else if (group == 0xe) /* bkpt */
        out->flow = FLOW_STOP;
    else if (group == 0xf && bits(half, 3, 0))
        decode_if_then(code, half, address, out);
    else
        out->padding = half == 0xbf00;
}

static void decode_short_transfer(const struct code_reader *code, uint32_t half, uint64_t address,
                                  struct instruction *out)
{
    static const uint32_t STMIA_WRITING_BACK = 0x08a00000;
    unsigned group = bits(half, 15, 12), low = bits(half, 2, 0), high = bits(half, 10, 8);
    bool load = bits(half, 11, 11);
    int64_t offset = 4 * (int64_t)bits(half, 7, 0);

    if (group == 4)
        arm_load_literal(code, out, high, thumb_aligned_pc(address) + (uint64_t)offset);
    else if (group == 6)
        (load ? emit_load : emit_store)(out, low, bits(half, 5, 3), 4 * (int64_t)bits(half, 10, 6));
    else if (group == 9)
        (load ? emit_load : emit_store)(out, high, ARM_SP, offset);
    else if (group == 0xa) /* adr; add from the stack pointer */
        arm_set(out, high, load ? ARM_SP : ARM_PC, offset, thumb_aligned_pc(address));
    else if (group == 0xc)
        arm_transfer_multiple(out, STMIA_WRITING_BACK | (unsigned)load << 20 | high << 16 |
                                       bits(half, 7, 0));
    else if (group == 5 ? bits(half, 11, 9) >= 3 : load)
        emit_clobber(out, low);
}

static void decode_short(const struct code_reader *code, uint32_t half, uint64_t address,
                         struct instruction *out)
{
    if (half < 0x4400)
        decode_short_arithmetic(half, out);
    else if (half < 0x4800)
        decode_high_registers(half, address, out);
    else if (bits(half, 15, 12) == 0xb)
        decode_miscellaneous(code, half, address, out);
    else if (half < 0xd000)
        decode_short_transfer(code, half, address, out);
    else if (half < 0xde00)
        emit_branch(out, address, address + 4 + (uint64_t)signed_bits(half, 7, 0) * 2);
    else if (half < 0xe000) /* udf; svc */
        out->flow = half < 0xdf00 ? FLOW_STOP : FLOW_SYSCALL;
    else
        emit_jump(out, address + 4 + (uint64_t)signed_bits(half, 10, 0) * 2);
}

static void decode_long_branch(uint32_t word, uint64_t address, struct instruction *out)
{
    uint64_t sign = (uint64_t)signed_bits(word, 26, 26), low = bits(word, 10, 0) << 1;
    uint64_t j1 = bits(word, 13, 13), j2 = bits(word, 11, 11);
    uint64_t far = sign << 24 | (~(j1 ^ sign) & 1) << 23 | (~(j2 ^ sign) & 1) << 22 |
                   bits(word, 25, 16) << 12 | low;

    if (bits(word, 14, 14)) /* bl; blx, to A32 code */
        emit_call(out, ARM_LR,
                  (uint32_t)((bits(word, 12, 12) ? address + 4 : thumb_aligned_pc(address)) + far));
    else if (bits(word, 12, 12))
        emit_jump(out, (uint32_t)(address + 4 + far));
    else if (bits(word, 25, 23) != 7)
        emit_branch(out, address,
                    address + 4 +
                        (sign << 20 | j2 << 19 | j1 << 18 | bits(word, 21, 16) << 12 | low));
    else if (bits(word, 26, 26)) /* udf */
        out->flow = FLOW_STOP;
    else if (bits(word, 22, 21) == 3) /* mrs */
        emit_clobber(out, bits(word, 11, 8));
    out->padding = word == 0xf3af8000;
}

uint32_t thumb_expand_immediate(uint32_t twelve_bits)
{
    static const uint32_t patterns[] = {1, 0x00010001, 0x01000100, 0x01010101};

    if (twelve_bits < 0x400)
        return bits(twelve_bits, 7, 0) * patterns[twelve_bits >> 8];
    return (uint32_t)(((0x80 | bits(twelve_bits, 6, 0)) * 0x100000001ull) >> (twelve_bits >> 7));
}

static void decode_long_arithmetic(uint32_t word, uint64_t address, struct instruction *out)
{
    enum {
        ORR = 2,
        ORN = 3,
        ADD = 8,
        SUB = 13,
        ADDW = 0x00,
        MOVW = 0x04,
        SUBW = 0x0a,
        MOVT = 0x0c
    };
    unsigned rn = bits(word, 19, 16), rd = bits(word, 11, 8), operation = bits(word, 24, 21),
             plain = bits(word, 24, 20);
    uint32_t field = thumb_immediate_field(word);
    bool is_register = bits(word, 31, 28) == 0xe, is_plain = !is_register && bits(word, 25, 25);
    bool unshifted = is_register && !bits(word, 14, 12) && !bits(word, 7, 4),
         is_modified = !is_register && !is_plain;
    bool sums = operation == ADD || operation == SUB;
    int64_t value = thumb_expand_immediate(field);

    if (rd == ARM_PC) /* a comparison */
        return;
    if (is_plain && (plain == ADDW || plain == SUBW))
        arm_set(out, rd, rn, plain == SUBW ? -(int64_t)field : field, thumb_aligned_pc(address));
    else if (is_plain && (plain == MOVW || plain == MOVT))
        arm_move_half(out, rd, plain == MOVT, rn << 12 | field);
    else if (is_modified && sums)
        emit_set(out, rd, rn, operation == SUB ? -value : value);
    else if (is_modified && rn == ARM_PC && (operation == ORR || operation == ORN)) /* mov, mvn */
        emit_constant(out, rd, (uint64_t)(operation == ORR ? value : ~value));
    else if (unshifted && sums)
        emit_sum(out, operation == SUB, rd, rn, bits(word, 3, 0));
    else if (unshifted && rn == ARM_PC && operation == ORR)
        emit_set(out, rd, bits(word, 3, 0), 0);
    else
        emit_clobber(out, rd);
}

static void decode_dual(uint32_t word, struct instruction *out)
{
    bool before = bits(word, 24, 24), upward = bits(word, 23, 23), write_back = bits(word, 21, 21),
         load = bits(word, 20, 20);
    uint8_t registers[] = {(uint8_t)bits(word, 15, 12), (uint8_t)bits(word, 11, 8)};
    int64_t offset = (int64_t)bits(word, 7, 0) * (upward ? 4 : -4);

    if (before || write_back) { /* ldrd, strd */
        arm_transfer(out, load, registers, 2,
                     (struct arm_addressing){bits(word, 19, 16), offset, before, write_back});
    } else if (load && upward && bits(word, 7, 5) == 0) { /* tbb, tbh */
        emit_clobber(out, arm_destination(out, ARM_PC));
    } else { /* exclusive transfers */
        emit_clobber(out, load ? registers[0] : upward ? bits(word, 3, 0) : registers[1]);
    }
}

static void decode_long_transfer(const struct code_reader *code, uint32_t word, uint64_t address,
                                 struct instruction *out)
{
    bool load = bits(word, 20, 20), whole = bits(word, 22, 21) == 2,
         wide_offset = bits(word, 23, 23);
    struct arm_addressing addressing = {bits(word, 19, 16), bits(word, 11, 0), .before = true};
    uint8_t rt = (uint8_t)bits(word, 15, 12);

    if (addressing.base == ARM_PC && load && whole) {
        arm_load_literal(code, out, rt,
                         thumb_aligned_pc(address) +
                             (uint64_t)(wide_offset ? addressing.offset : -addressing.offset));
        return;
    }
    bool by_register = !wide_offset && !bits(word, 11, 11);
    if (!wide_offset && !by_register)
        addressing = thumb_short_offset(word);
    arm_transfer(out, load, &rt, whole && !by_register, addressing);
    /* A narrow load into the pc is a prefetch. */
    if (load && (by_register || !whole))
        emit_clobber(out, whole ? arm_destination(out, rt) : rt);
}

static void decode_long(const struct code_reader *code, uint32_t word, uint64_t address,
                        struct instruction *out)
{
    unsigned group = bits(word, 28, 25);

    if (group == 4) {
        (bits(word, 22, 22) ? decode_dual(word, out) : arm_transfer_multiple(out, word));
    } else if (group >= 8 && group <= 0xb && bits(word, 15, 15)) {
        decode_long_branch(word, address, out);
    } else if (group == 5 || (group >= 8 && group <= 0xb)) {
        decode_long_arithmetic(word, address, out);
    } else if (group == 0xc && bits(word, 24, 24) && !bits(word, 20, 20)) { /* vld1 and the like */
        emit_clobber(out, bits(word, 3, 0) == ARM_PC ? REGISTER_NONE : bits(word, 19, 16));
    } else if (group == 0xc) {
        decode_long_transfer(code, word, address, out);
    } else if (group == 0xd) { /* register operations; long multiplications have two results */
        emit_clobber(out, bits(word, 11, 8));
        emit_clobber(out, bits(word, 24, 23) == 3 ? bits(word, 15, 12) : REGISTER_NONE);
    } else {
        arm_coprocessor(out, word);
    }
}

bool decode_thumb(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    uint32_t first, second;

    if (!code_fetch(code, address - 1, 2, &first))
        return false;
    out->size = (uint8_t)thumb_size(first);
    if (out->size == 2)
        decode_short(code, first, address, out);
    else if (code_fetch(code, address + 1, 2, &second))
        decode_long(code, first << 16 | second, address, out);
    else
        return false;
    return true;
}
