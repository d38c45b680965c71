/* RV64GC in detail, with Zba, Zcb, Zicond and vector transfers. */
#include "lib/arch/decode/detail/detail.h"

enum { SP = 2 };

static void detail_float_transfer(uint32_t word, bool load, int64_t offset, struct instruction *out)
{
    unsigned width = bits(word, 14, 12);
    bool is_scalar = width >= 1 && width <= 4;

    emit_transfer(out, load ? TRANSFER_READ : TRANSFER_WRITE, is_scalar ? 1u << width : 0,
                  REGISTER_NONE, or_zero(bits(word, 19, 15)), is_scalar ? offset : 0);
}

/* `size` is 4 for the forms that work on 32 bits, and extend the sign of the result. */
static void detail_immediate(uint32_t word, unsigned size, struct instruction *out)
{
    unsigned rd = or_zero(bits(word, 11, 7)), rs1 = or_zero(bits(word, 19, 15));
    unsigned funct3 = bits(word, 14, 12), funct6 = bits(word, 31, 26), shift = bits(word, 25, 20);
    int64_t value = signed_bits(word, 31, 20);

    if (funct3 == 0) {
        emit_set(out, rd, rs1, value);
    } else if (funct3 == 6 || funct3 == 7) {
        emit_bitwise(out, funct3 == 6 ? EFFECT_OR : EFFECT_AND, rd, rs1, (uint64_t)value);
    } else if (funct3 == 1 && funct6 == 0) {
        emit_bitwise(out, EFFECT_SHIFT, rd, rs1, shift);
    } else if (funct3 == 5 && (funct6 == 0 || funct6 == 0x10)) {
        emit_extend(out, rd, rs1, size, funct6);
        emit_shift_right(out, rd, rd, shift, funct6);
    } else {
        if (funct3 == 1 && funct6 == 2 && size == 4) /* slli.uw */
            emit_rotate_and_mask(out, rd, rs1, 64, shift, shift < 32 ? shift + 31 : 63, shift);
        return;
    }
    emit_extend(out, rd, rd, size, true);
}

static void detail_register(uint32_t word, unsigned size, struct instruction *out)
{
    unsigned rd = or_zero(bits(word, 11, 7)), rs1 = or_zero(bits(word, 19, 15)),
             rs2 = or_zero(bits(word, 24, 20));
    unsigned funct3 = bits(word, 14, 12), funct7 = bits(word, 31, 25);

    if (funct3 == 0 && (funct7 == 0 || funct7 == 0x20)) {
        emit_sum(out, funct7, rd, rs1, rs2);
        emit_extend(out, rd, rd, size, true);
    } else if (funct3 == 0 && funct7 == 1) {
        emit_multiply(out, rd, rs1, rs2);
        emit_extend(out, rd, rd, size, true);
    } else if (funct7 == 0x10 || (funct7 == 4 && funct3 == 0 && size == 4)) { /* sh1add; add.uw */
        emit_extend(out, REGISTER_OPERAND, rs1, size, false);
        emit_indexed(out, rd, rs2, REGISTER_OPERAND, funct3 / 2);
    } else if (funct7 == 7) { /* czero */
        emit_select(out, rd, rs1, REGISTER_NONE);
    }
}

static void detail_full(uint32_t word, struct instruction *out)
{
    enum { LOAD_RESERVED = 2 };
    unsigned rd = or_zero(bits(word, 11, 7)), rs1 = or_zero(bits(word, 19, 15)),
             rs2 = or_zero(bits(word, 24, 20));
    unsigned opcode = bits(word, 6, 0), funct3 = bits(word, 14, 12), size = 1u << (funct3 & 3);
    int64_t load_offset = signed_bits(word, 31, 20);
    int64_t store_offset = signed_bits(word, 31, 25) * 32 + bits(word, 11, 7);

    if (opcode == 0x03) {
        emit_transfer(out, funct3 < 4 ? TRANSFER_LOAD_SIGNED : TRANSFER_LOAD, size, rd, rs1,
                      load_offset);
    } else if (opcode == 0x23) {
        emit_transfer(out, TRANSFER_STORE, size, rs2, rs1, store_offset);
    } else if (opcode == 0x07 || opcode == 0x27) {
        detail_float_transfer(word, opcode == 0x07, opcode == 0x07 ? load_offset : store_offset,
                              out);
    } else if (opcode == 0x2f) { /* atomic */
        emit_transfer(out,
                      bits(word, 31, 27) == LOAD_RESERVED ? TRANSFER_LOAD_SIGNED : TRANSFER_UPDATE,
                      size, rd, rs1, 0);
    } else if (opcode == 0x13 || opcode == 0x1b) {
        detail_immediate(word, opcode == 0x13 ? 8 : 4, out);
    } else if (opcode == 0x33 || opcode == 0x3b) {
        detail_register(word, opcode == 0x33 ? 8 : 4, out);
    } else if (opcode == 0x63) {
        emit_compare(out, rs1, rs2, 8);
        out->when = condition_of(funct3);
    }
}

/* Decoding has the transfers of whole general registers. */
static void detail_quadrant_0(uint32_t half, struct instruction *out)
{
    unsigned rd = 8 + bits(half, 4, 2), rs1 = 8 + bits(half, 9, 7), funct3 = bits(half, 15, 13);
    unsigned middle = bits(half, 12, 10) << 3, low = bits(half, 6, 6), high = bits(half, 5, 5);
    bool is_halfword = bits(half, 10, 10);

    if (funct3 == 1 || funct3 == 5) /* c.fld, c.fsd */
        emit_transfer(out, funct3 == 1 ? TRANSFER_READ : TRANSFER_WRITE, 8, rd, rs1,
                      bits(half, 6, 5) << 6 | middle);
    else if (funct3 == 2 || funct3 == 6) /* c.lw, c.sw */
        emit_transfer(out, funct3 == 2 ? TRANSFER_LOAD_SIGNED : TRANSFER_STORE, 4, rd, rs1,
                      high << 6 | middle | low << 2);
    else if (funct3 == 4) /* bytes and halfwords */
        emit_transfer(out,
                      bits(half, 11, 11)   ? TRANSFER_STORE
                      : is_halfword && low ? TRANSFER_LOAD_SIGNED
                                           : TRANSFER_LOAD,
                      1 + is_halfword, rd, rs1, high << 1 | (is_halfword ? 0 : low));
}

static void detail_quadrant_1(uint32_t half, struct instruction *out)
{
    unsigned rd = or_zero(bits(half, 11, 7)), short_rd = 8 + bits(half, 9, 7);
    unsigned funct3 = bits(half, 15, 13), kind = bits(half, 11, 10);
    int64_t value = signed_bits(half, 12, 12) * 32 + bits(half, 6, 2);

    if (funct3 == 1) { /* c.addiw */
        emit_set(out, rd, rd, value);
        emit_extend(out, rd, rd, 4, true);
    } else if (funct3 == 4 && kind < 2) { /* c.srli, c.srai */
        emit_shift_right(out, short_rd, short_rd, value & 63, kind);
    } else if (funct3 == 4 && kind == 2) {
        emit_bitwise(out, EFFECT_AND, short_rd, short_rd, (uint64_t)value);
    } else if (funct3 == 4 && bits(half, 12, 12) && !bits(half, 6, 6)) { /* c.subw, c.addw */
        emit_sum(out, !bits(half, 5, 5), short_rd, short_rd, 8 + bits(half, 4, 2));
        emit_extend(out, short_rd, short_rd, 4, true);
    } else if (funct3 >= 6) { /* c.beqz, c.bnez */
        emit_compare(out, short_rd, REGISTER_NONE, 8);
        out->when = condition_of(funct3 - 6);
    }
}

static void detail_quadrant_2(uint32_t half, struct instruction *out)
{
    unsigned funct3 = bits(half, 15, 13), high = bits(half, 12, 12) << 5;

    if (funct3 == 1) /* c.fldsp */
        emit_transfer(out, TRANSFER_READ, 8, 0, SP,
                      bits(half, 4, 2) << 6 | high | bits(half, 6, 5) << 3);
    else if (funct3 == 2) /* c.lwsp */
        emit_transfer(out, TRANSFER_LOAD_SIGNED, 4, or_zero(bits(half, 11, 7)), SP,
                      bits(half, 3, 2) << 6 | high | bits(half, 6, 4) << 2);
    else if (funct3 == 5) /* c.fsdsp */
        emit_transfer(out, TRANSFER_WRITE, 8, 0, SP,
                      bits(half, 9, 7) << 6 | bits(half, 12, 10) << 3);
    else if (funct3 == 6) /* c.swsp */
        emit_transfer(out, TRANSFER_STORE, 4, or_zero(bits(half, 6, 2)), SP,
                      bits(half, 8, 7) << 6 | bits(half, 12, 9) << 2);
}

void detail_riscv64(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    static void (*const by_quadrant[])(uint32_t, struct instruction *) = {
        detail_quadrant_0, detail_quadrant_1, detail_quadrant_2, detail_full};
    uint32_t word;

    if (out->size == 2 ? code_fetch(code, address, 2, &word) : code_fetch(code, address, 4, &word))
        by_quadrant[bits(word, 1, 0)](word, out);
}
