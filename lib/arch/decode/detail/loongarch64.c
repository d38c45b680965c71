/* LA64 in detail. */
#include "lib/arch/decode/detail/detail.h"

/* By the low bits of the opcode, both with an offset and with an index register. */
static const struct transfer plain[] = {
    {0, TRANSFER_LOAD_SIGNED, 1}, {1, TRANSFER_LOAD_SIGNED, 2}, {2, TRANSFER_LOAD_SIGNED, 4},
    {3, TRANSFER_LOAD, 8},        {4, TRANSFER_STORE, 1},       {5, TRANSFER_STORE, 2},
    {6, TRANSFER_STORE, 4},       {7, TRANSFER_STORE, 8},       {8, TRANSFER_LOAD, 1},
    {9, TRANSFER_LOAD, 2},        {10, TRANSFER_LOAD, 4},       {16, TRANSFER_READ, 16},
    {17, TRANSFER_WRITE, 16},     {18, TRANSFER_READ, 32},      {19, TRANSFER_WRITE, 32}};
/* The two forms order the floating-point ones differently. */
static const struct transfer floating[] = {{12, TRANSFER_READ, 4},
                                           {13, TRANSFER_WRITE, 4},
                                           {14, TRANSFER_READ, 8},
                                           {15, TRANSFER_WRITE, 8}};
static const struct transfer floating_indexed[] = {{12, TRANSFER_READ, 4},
                                                   {13, TRANSFER_READ, 8},
                                                   {14, TRANSFER_WRITE, 4},
                                                   {15, TRANSFER_WRITE, 8}};
/* ll, sc, ldptr and stptr, whose offsets count in fours. */
static const struct transfer scaled[] = {
    {0x20, TRANSFER_LOAD_SIGNED, 4}, {0x21, TRANSFER_WRITE, 4},       {0x22, TRANSFER_LOAD, 8},
    {0x23, TRANSFER_WRITE, 8},       {0x24, TRANSFER_LOAD_SIGNED, 4}, {0x25, TRANSFER_STORE, 4},
    {0x26, TRANSFER_LOAD, 8},        {0x27, TRANSFER_STORE, 8}};

static void detail_memory(uint32_t word, struct instruction *out)
{
    unsigned rd = or_zero(bits(word, 4, 0)), base = or_zero(bits(word, 9, 5));
    unsigned op8 = bits(word, 31, 24), op17 = bits(word, 31, 15);
    const struct transfer *found = NULL;
    int64_t offset = 0;

    if (op8 < 0x28) {
        found = TRANSFER_FIND(op8, scaled);
        offset = signed_bits(word, 23, 10) * 4;
    } else if (op8 < 0x30) {
        unsigned code = bits(word, 31, 22) - 0xa0;
        found = TRANSFER_FIND(code, plain) ?: TRANSFER_FIND(code, floating);
        offset = signed_bits(word, 21, 10);
    } else if (op8 <= 0x33) { /* one element of a vector; its offset is left out */
        emit_transfer(out, op8 & 1 ? TRANSFER_WRITE : TRANSFER_READ, 0, rd, base, 0);
    } else if (op17 >= 0x70b0 && op17 < 0x70e4) { /* atomic; the first are also for bytes */
        emit_transfer(out, TRANSFER_UPDATE,
                      op17 < 0x70b8 ? 1u << (op17 & 3) : (op17 < 0x70c0 ? 1u : 4u) << (op17 & 1),
                      rd, base, 0);
    } else if (op8 == 0x38 && !bits(word, 17, 15)) {
        unsigned code = bits(word, 23, 18);
        found = TRANSFER_FIND(code, plain) ?: TRANSFER_FIND(code, floating_indexed);
        base = emit_indexed(out, REGISTER_ADDRESS, base, or_zero(bits(word, 14, 10)), 0);
    }
    if (found)
        emit_transfer(out, found->kind, found->size, rd, base, offset);
}

static void detail_arithmetic(uint32_t word, struct instruction *out)
{
    unsigned rd = or_zero(bits(word, 4, 0)), rj = or_zero(bits(word, 9, 5)),
             rk = or_zero(bits(word, 14, 10));
    unsigned op10 = bits(word, 31, 22), op15 = bits(word, 31, 17), op16 = bits(word, 31, 16),
             op17 = bits(word, 31, 15), count = bits(word, 15, 10);
    bool is_narrow = false;

    if (op10 == 0x0a) { /* addi.w */
        emit_set(out, rd, rj, signed_bits(word, 21, 10));
        is_narrow = true;
    } else if (op10 == 0x0d) { /* andi */
        emit_bitwise(out, EFFECT_AND, rd, rj, bits(word, 21, 10));
    } else if (op17 == 0x20 || op17 == 0x22) { /* add.w, sub.w */
        emit_sum(out, op17 == 0x22, rd, rj, rk);
        is_narrow = true;
    } else if (op17 == 0x38 || op17 == 0x3b) { /* mul.w, mul.d */
        emit_multiply(out, rd, rj, rk);
        is_narrow = op17 == 0x38;
    } else if (op15 == 0x02 || op15 == 0x16) { /* alsl.w, alsl.d */
        emit_indexed(out, rd, rk, rj, bits(word, 16, 15) + 1);
        is_narrow = op15 == 0x02;
    } else if (op17 == 0x26 || op17 == 0x27) { /* maskeqz, masknez */
        emit_select(out, rd, rj, REGISTER_NONE);
    } else if (op16 == 0x40 || op16 == 0x41) { /* slli.w, slli.d */
        is_narrow = op16 == 0x40;
        emit_bitwise(out, EFFECT_SHIFT, rd, rj, is_narrow ? count & 31 : count);
    } else if (op16 == 0x45 || op16 == 0x49) { /* srli.d, srai.d */
        emit_shift_right(out, rd, rj, count, op16 == 0x49);
    } else if (op10 == 3 && bits(word, 21, 16) >= count) { /* bstrpick.d */
        emit_bitwise(out, EFFECT_AND, rd, rj, REGISTER_BITS(0, bits(word, 21, 16)));
        emit_shift_right(out, rd, rd, count, false);
    } else if (op10 == 2 && rj == REGISTER_NONE && bits(word, 21, 16) >= count) { /* bstrins.d */
        emit_bitwise(out, EFFECT_AND, rd, rd, ~REGISTER_BITS(count, bits(word, 21, 16)));
    } else if (bits(word, 31, 11) == 0x0b) { /* ext.w.h, ext.w.b */
        emit_extend(out, rd, rj, 2 - bits(word, 10, 10), true);
    }
    if (is_narrow)
        emit_extend(out, rd, rd, 4, true);
}

void detail_loongarch64(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    uint32_t word;

    if (!code_fetch(code, address, 4, &word))
        return;
    unsigned opcode = bits(word, 31, 26), rd = or_zero(bits(word, 4, 0));
    if (opcode == 0) {
        detail_arithmetic(word, out);
    } else if (bits(word, 31, 25) == 0x0c) { /* pcaddi */
        emit_constant(out, rd, address + (uint64_t)signed_bits(word, 24, 5) * 4);
    } else if (opcode >= 0x08 && opcode <= 0x0e) {
        detail_memory(word, out);
    } else if (IS_AMONG(opcode, 0x10, 0x11, 0x16, 0x17)) { /* beqz, bnez, beq, bne */
        emit_compare(out, or_zero(bits(word, 9, 5)), opcode < 0x16 ? REGISTER_NONE : rd, 8);
        out->when = condition_of(opcode & 1);
    }
}
