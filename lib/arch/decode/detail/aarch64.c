/* A64 in detail. */
#include "lib/arch/decode/aarch64.h"

#include "lib/arch/decode/detail/detail.h"

static unsigned width_of(uint32_t word)
{
    return bits(word, 31, 31) ? 8 : 4;
}

/* Writing 32 bits of a register clears the rest. */
static void write_result(uint32_t word, unsigned to, struct instruction *out)
{
    emit_extend(out, to, REGISTER_OPERAND, width_of(word), false);
}

/* The second register of an addition or an address, as its option field extends it. */
static unsigned extended_register(uint32_t word, struct instruction *out)
{
    emit_extend(out, REGISTER_SECOND_OPERAND, or_xzr(bits(word, 20, 16)), 1u << bits(word, 14, 13),
                bits(word, 15, 15));
    return REGISTER_SECOND_OPERAND;
}

static void detail_sum(uint32_t word, unsigned to, unsigned from, unsigned other,
                       struct instruction *out)
{
    bool sets_flags = bits(word, 29, 29);

    emit_sum(out, bits(word, 30, 30), REGISTER_OPERAND, from, other);
    write_result(word, sets_flags ? or_xzr(bits(word, 4, 0)) : to, out);
    if (sets_flags)
        write_result(word, REGISTER_TESTED, out);
}

/* A run of ones, rotated within an element, which is repeated. */
static uint64_t logical_immediate(uint32_t word)
{
    unsigned coded = bits(word, 22, 22) << 6 | (~bits(word, 15, 10) & 0x3f);
    unsigned size = 1u << (31 - __builtin_clz(coded | 2)), rotation = bits(word, 21, 16) % size;
    uint64_t run = REGISTER_BITS(0, bits(word, 15, 10) % size);

    if (rotation)
        run = (run >> rotation | run << (size - rotation)) & REGISTER_BITS(0, size - 1);
    for (; size < 64; size *= 2)
        run |= run << size;
    return run;
}

/* sbfm and ubfm, which are all the shifts and extensions. */
static void detail_bit_field(uint32_t word, struct instruction *out)
{
    unsigned right = bits(word, 21, 16), top = bits(word, 15, 10), width = 8 * width_of(word);
    unsigned from = or_xzr(bits(word, 9, 5)), to = REGISTER_OPERAND;
    bool is_signed = !bits(word, 30, 30);

    if (!is_signed)
        emit_bitwise(out, EFFECT_AND, to, from, REGISTER_BITS(0, top));
    else
        emit_extend(out, to, top % 8 == 7 ? from : REGISTER_UNKNOWN, top / 8 + 1, true);
    if (top >= right)
        emit_shift_right(out, to, to, right, is_signed);
    else
        emit_bitwise(out, EFFECT_SHIFT, to, to, (width - right) & 63);
    write_result(word, or_xzr(bits(word, 4, 0)), out);
}

static void detail_immediate(uint32_t word, struct instruction *out)
{
    enum { AND, ORR, EOR, ANDS };
    unsigned rd = bits(word, 4, 0), rn = bits(word, 9, 5), group = bits(word, 25, 23);
    unsigned operation = bits(word, 30, 29);

    if (group == 2) {
        detail_sum(word, rd, rn,
                   emit_immediate(out, (uint64_t)bits(word, 21, 10) << (12 * bits(word, 22, 22))),
                   out);
    } else if (group == 4 && operation != EOR) {
        emit_bitwise(out, operation == ORR ? EFFECT_OR : EFFECT_AND, REGISTER_OPERAND, or_xzr(rn),
                     logical_immediate(word));
        write_result(word, operation == ANDS ? or_xzr(rd) : rd, out);
    } else if (group == 6 && !bits(word, 29, 29)) {
        detail_bit_field(word, out);
    }
}

static void detail_multiply_add(uint32_t word, struct instruction *out)
{
    unsigned rn = or_xzr(bits(word, 9, 5)), rm = or_xzr(bits(word, 20, 16));

    if (bits(word, 21, 21)) { /* of two 32-bit numbers */
        emit_extend(out, REGISTER_OPERAND, rn, 4, !bits(word, 23, 23));
        emit_extend(out, REGISTER_SECOND_OPERAND, rm, 4, !bits(word, 23, 23));
        rn = REGISTER_OPERAND;
        rm = REGISTER_SECOND_OPERAND;
    }
    emit_multiply(out, REGISTER_OPERAND, rn, rm);
    emit_sum(out, bits(word, 15, 15), REGISTER_OPERAND, or_xzr(bits(word, 14, 10)),
             REGISTER_OPERAND);
    write_result(word, or_xzr(bits(word, 4, 0)), out);
}

static void detail_register(uint32_t word, struct instruction *out)
{
    unsigned rd = bits(word, 4, 0), rn = bits(word, 9, 5), rm = or_xzr(bits(word, 20, 16));
    unsigned other = REGISTER_SECOND_OPERAND;

    if ((word & 0x7fe0ffe0) == 0x2a0003e0) { /* mov */
        emit_extend(out, or_xzr(rd), rm, width_of(word), false);
    } else if ((word & 0x1fe00000) == 0x0b200000) { /* add, sub: extended */
        emit_bitwise(out, EFFECT_SHIFT, other, extended_register(word, out), bits(word, 12, 10));
        detail_sum(word, rd, rn, other, out);
    } else if ((word & 0x1fe00000) == 0x0b000000) { /* add, sub: shifted left */
        emit_bitwise(out, EFFECT_SHIFT, other, rm, bits(word, 15, 10));
        detail_sum(word, or_xzr(rd), or_xzr(rn), other, out);
    } else if ((word & 0x7fe00c00) == 0x1a800000) { /* csel */
        emit_select(out, REGISTER_OPERAND, or_xzr(rn), rm);
        write_result(word, or_xzr(rd), out);
    } else if ((word & 0x7f400000) == 0x1b000000) {
        detail_multiply_add(word, out);
    }
}

/* The offset is applied after the access for mode 1, and is kept in the base for modes 1 and 3. */
static int64_t offset_before(unsigned mode, int64_t offset)
{
    return mode == 1 ? 0 : offset;
}

static void write_back(uint32_t word, unsigned mode, int64_t offset, struct instruction *out)
{
    if (mode & 1)
        emit_set(out, bits(word, 9, 5), bits(word, 9, 5), offset);
}

static void detail_pair(uint32_t word, bool vector, struct instruction *out)
{
    unsigned kind = bits(word, 31, 30), size = 4u << (vector ? kind : kind / 2);
    unsigned mode = bits(word, 24, 23), base = bits(word, 9, 5);
    int64_t offset = signed_bits(word, 21, 15) * size;
    bool load = bits(word, 22, 22);

    if (vector)
        emit_transfer(out, load ? TRANSFER_READ : TRANSFER_WRITE, 2 * size, REGISTER_NONE, base,
                      offset_before(mode, offset));
    else
        emit_transfer_pair(out,
                           !load       ? TRANSFER_STORE
                           : kind == 1 ? TRANSFER_LOAD_SIGNED
                                       : TRANSFER_LOAD,
                           size, or_xzr(bits(word, 4, 0)), or_xzr(bits(word, 14, 10)), base,
                           offset_before(mode, offset));
    write_back(word, mode, offset, out);
}

static void detail_single(uint32_t word, bool vector, bool is_unscaled, struct instruction *out)
{
    static const uint8_t kinds[] = {TRANSFER_STORE, TRANSFER_LOAD, TRANSFER_LOAD_SIGNED,
                                    TRANSFER_LOAD_SIGNED};
    unsigned operation = bits(word, 23, 22), rt = or_xzr(bits(word, 4, 0)), base = bits(word, 9, 5);
    unsigned scale = vector && operation > 1 ? 4 : bits(word, 31, 30), mode = 0;
    enum transfer_kind kind = !vector         ? kinds[operation]
                              : operation & 1 ? TRANSFER_READ
                                              : TRANSFER_WRITE;
    int64_t offset = 0;

    if (!is_unscaled && bits(word, 24, 24)) {
        offset = (int64_t)bits(word, 21, 10) << scale;
    } else if (!bits(word, 21, 21)) {
        offset = signed_bits(word, 20, 12);
        mode = bits(word, 11, 10);
    } else if (bits(word, 11, 10) == 2) {
        base = emit_indexed(out, REGISTER_ADDRESS, base, extended_register(word, out),
                            bits(word, 12, 12) * scale);
    } else if (bits(word, 11, 10) == 0) { /* ldapr, and atomic operations */
        emit_transfer(out, bits(word, 15, 12) == 0xc ? TRANSFER_LOAD : TRANSFER_UPDATE, 1u << scale,
                      rt, base, 0);
        return;
    } else { /* ldraa */
        emit_clobber(out, bits(word, 11, 11) ? base : REGISTER_NONE);
        return;
    }
    if (!vector && scale == 3 && operation == 2) /* prfm */
        return;
    emit_transfer(out, kind, 1u << scale, rt, base, offset_before(mode, offset));
    if (!vector && operation == 3)
        emit_extend(out, rt, rt, 4, false);
    write_back(word, mode, offset, out);
}

static void detail_exclusive(uint32_t word, struct instruction *out)
{
    unsigned size = 1u << bits(word, 31, 30), rt = or_xzr(bits(word, 4, 0)),
             base = bits(word, 9, 5);
    bool ordered = bits(word, 23, 23), load = bits(word, 22, 22);

    if (!bits(word, 21, 21)) {
        emit_transfer(out,
                      load      ? TRANSFER_LOAD
                      : ordered ? TRANSFER_STORE
                                : TRANSFER_WRITE,
                      size, rt, base, 0);
    } else if (ordered) { /* cas */
        emit_transfer(out, TRANSFER_UPDATE, size, rt, base, 0);
    } else if (size < 4) { /* casp */
        emit_transfer(out, TRANSFER_UPDATE, 8 * size, rt, base, 0);
        emit_clobber(out, or_xzr(bits(word, 20, 16) | 1));
    } else { /* ldxp, stxp */
        emit_transfer(out, load ? TRANSFER_READ : TRANSFER_WRITE, 2 * size, rt, base, 0);
        emit_clobber(out, load ? or_xzr(bits(word, 14, 10)) : REGISTER_NONE);
    }
}

/* ld1 and the like: whole registers, or one element of each. */
static unsigned structure_size(uint32_t word)
{
    static const uint8_t registers[16] = {
        [0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
    unsigned scale = bits(word, 15, 14), count = (bits(word, 13, 13) << 1 | bits(word, 21, 21)) + 1;

    if (!bits(word, 24, 24))
        return registers[bits(word, 15, 12)] * (8u << bits(word, 30, 30));
    return count << (scale == 3 ? bits(word, 11, 10) : scale + (scale == 2 && bits(word, 10, 10)));
}

/* The instructions for memcpy and memset. */
static void detail_block(uint32_t word, struct instruction *out)
{
    unsigned rd = or_xzr(bits(word, 4, 0)), rs = or_xzr(bits(word, 20, 16));

    if (bits(word, 23, 22) != 3) {
        emit_transfer(out, TRANSFER_READ, 0, REGISTER_NONE, rs, 0);
        emit_clobber(out, rs);
    }
    emit_transfer(out, TRANSFER_WRITE, 0, REGISTER_NONE, rd, 0);
    emit_clobber(out, rd);
    emit_clobber(out, or_xzr(bits(word, 9, 5)));
}

static void detail_memory(uint32_t word, uint64_t address, struct instruction *out)
{
    unsigned group = bits(word, 29, 28);
    bool vector = bits(word, 26, 26);

    if (group == 2)
        detail_pair(word, vector, out);
    else if (group == 3 || (word & 0x3f200c00) == 0x19000000) /* also ldapur, stlur */
        detail_single(word, vector, group == 1, out);
    else if ((word & 0x3b200c00) == 0x19000400)
        detail_block(word, out);
    else if (group == 0 && vector)
        emit_transfer(out, bits(word, 22, 22) ? TRANSFER_READ : TRANSFER_WRITE,
                      structure_size(word), REGISTER_NONE, bits(word, 9, 5), 0);
    else if (group == 0)
        detail_exclusive(word, out);
    else if (bits(word, 31, 24) == 0x58) /* a literal */
        emit_load(out, or_xzr(bits(word, 4, 0)), REGISTER_NONE,
                  (int64_t)(address + (uint64_t)signed_bits(word, 23, 5) * 4));
}

/* SVE. The offset counts in vectors, whose length is not known here, so it is left out: the access
 * starts at or near the address given. */
static void detail_scalable(uint32_t word, struct instruction *out)
{
    bool is_contiguous = bits(word, 31, 25) == 0x52 ||
                         (bits(word, 31, 25) == 0x72 && IS_AMONG(bits(word, 15, 13), 0, 2, 3, 7));

    emit_transfer(out, bits(word, 31, 29) == 7 ? TRANSFER_WRITE : TRANSFER_READ, 0, REGISTER_NONE,
                  is_contiguous ? bits(word, 9, 5) : REGISTER_UNKNOWN, 0);
}

void detail_aarch64(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    uint32_t word;

    if (!code_fetch(code, address, 4, &word))
        return;
    unsigned group = bits(word, 28, 25), rt = or_xzr(bits(word, 4, 0));
    if ((group & 0xe) == 0x8) {
        detail_immediate(word, out);
    } else if ((group & 0x5) == 0x4) {
        detail_memory(word, address, out);
    } else if ((group & 0x7) == 0x5) {
        detail_register(word, out);
    } else if (group == 2 && bits(word, 31, 31)) {
        detail_scalable(word, out);
    } else if (bits(word, 30, 25) == 0x1a) { /* cbz, cbnz */
        emit_compare(out, rt, REGISTER_NONE, width_of(word));
        out->when = condition_of(bits(word, 24, 24));
    } else if (bits(word, 31, 24) == 0x54) { /* b.cond */
        out->when = condition_of(bits(word, 3, 0));
    } else if ((word & ~31u) == 0xd53bd040) { /* mrs from tpidr_el0 */
        emit_set(out, rt, REGISTER_THREAD, 0);
    } else if ((word & ~31u) == 0xd50b7420) { /* dc zva */
        emit_transfer(out, TRANSFER_WRITE, 0, REGISTER_NONE, rt, 0);
    }
}
