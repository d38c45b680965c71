/* z/Architecture in detail. */
#include "lib/arch/decode/s390x.h"

#include "lib/arch/decode/detail/detail.h"
#include "lib/arch/decode/detail/s390x_opcodes.h"

/* The first byte, and the part that some formats have elsewhere. */
static unsigned code_of(uint64_t word)
{
    unsigned first = bits(word, 47, 40);

    if (IS_AMONG(first, 0xa5, 0xa7, 0xc0, 0xc2, 0xc4, 0xc6))
        return first << 4 | nibble(word, 3);
    if (IS_AMONG(first, 0xb2, 0xb9, 0xe5))
        return bits(word, 47, 32);
    return first >= 0xe3 && first <= 0xed ? first << 8 | bits(word, 7, 0) : first;
}

/* The address is the register that this returns, plus `offset`. */
static unsigned address_of(uint64_t word, uint64_t address, int64_t *offset,
                           struct instruction *out)
{
    unsigned first = bits(word, 47, 40), last = bits(word, 7, 0), base = or_zero(nibble(word, 4));
    bool is_long = first == 0xe3 || first == 0xeb || (first == 0xed && last >= 0x64);
    bool has_index =
        first < 0x80 || first == 0xe3 || first == 0xed || (first == 0xe7 && last < 0x30);

    if (first == 0xc4) {
        *offset = (int64_t)relative_target(word, address, 0);
        return REGISTER_NONE;
    }
    *offset = is_long ? long_displacement(word) : bits(word, 27, 16);
    return has_index && nibble(word, 3)
               ? emit_indexed(out, REGISTER_ADDRESS, base, nibble(word, 3), 0)
               : base;
}

static void operate(const struct opcode *opcode, unsigned r1, unsigned operand,
                    struct instruction *out)
{
    unsigned result = REGISTER_OPERAND, width = opcode->flags & NARROW ? 4 : 8;

    if (opcode->operation == DIVIDE) {
        emit_sized(out, EFFECT_DIVIDE, REGISTER_NONE, operand, opcode->size, false);
        out->clobbers |= REGISTER_BITS(r1 & ~1u, r1 | 1);
        return;
    }
    emit_extend(out, result, operand, opcode->size, opcode->flags & SIGNED);
    if (opcode->operation == COMPARE || opcode->operation == TEST)
        emit_compare(out, result, opcode->operation == TEST ? REGISTER_NONE : r1, width);
    else if (opcode->operation == ADD || opcode->operation == SUBTRACT)
        emit_sum(out, opcode->operation == SUBTRACT, result, r1, result);
    else if (opcode->operation == MULTIPLY)
        emit_multiply(out, result, r1, result);
    else if (opcode->operation == SELECT)
        emit_select(out, result, result, r1);
    if (opcode->operation != COMPARE)
        emit_sized(out, EFFECT_SET_LOW, r1, result, width, false);
}

static void detail_listed(const struct opcode *opcode, uint64_t word, uint64_t address,
                          struct instruction *out)
{
    static const uint8_t kinds[] = {TRANSFER_STORE, TRANSFER_READ, TRANSFER_WRITE, TRANSFER_UPDATE};
    unsigned first = bits(word, 47, 40), r1 = nibble(word, 2);
    int64_t offset;

    if (first < 0x40) {
        operate(opcode, r1, nibble(word, 3), out);
    } else if (first == 0xb9) {
        operate(opcode, nibble(word, 6), nibble(word, 7), out);
    } else if (first == 0xa7 || first == 0xc0 || first == 0xc2) {
        operate(opcode, r1,
                emit_immediate(out, (uint64_t)signed_bits(word, 31, first == 0xa7 ? 16 : 0)), out);
    } else {
        unsigned base = address_of(word, address, &offset, out);
        emit_transfer(out,
                      opcode->operation < STORE ? TRANSFER_READ : kinds[opcode->operation - STORE],
                      opcode->size, r1, base, offset);
        if (opcode->operation < STORE)
            operate(opcode, r1, REGISTER_OPERAND, out);
    }
}

/* mvc and the like. Under "execute", the length comes from a register. */
static void detail_two_places(uint64_t word, bool is_executed, struct instruction *out)
{
    enum { MVC = 0xd2, CLC = 0xd5, XC = 0xd7 };
    unsigned first = bits(word, 47, 40), size = is_executed ? 0 : bits(word, 39, 32) + 1;
    unsigned target = or_zero(nibble(word, 4)), source = or_zero(nibble(word, 8));
    bool clears = first == XC && bits(word, 31, 16) == bits(word, 15, 0);

    if (first < 0xd1 || first > XC)
        return;
    if (!clears)
        emit_transfer(out, TRANSFER_READ, size, REGISTER_NONE, source, bits(word, 11, 0));
    emit_transfer(out,
                  first == MVC   ? TRANSFER_STORE
                  : first == CLC ? TRANSFER_READ
                  : clears       ? TRANSFER_WRITE
                                 : TRANSFER_UPDATE,
                  size, REGISTER_OPERAND, target, bits(word, 27, 16));
}

/* The string and long instructions, which move their registers on as they go. */
static void detail_string(unsigned code, unsigned r1, unsigned r2, struct instruction *out)
{
    enum { MVCL = 0x0e, MVCLE = 0xa8, MVST = 0xb255, SRST = 0xb25e };

    emit_transfer(out, TRANSFER_READ, 0, REGISTER_NONE, r2, 0);
    if (code != SRST)
        emit_transfer(out, IS_AMONG(code, MVCL, MVCLE, MVST) ? TRANSFER_WRITE : TRANSFER_READ, 0,
                      REGISTER_NONE, r1, 0);
    out->clobbers |= REGISTER_BIT(r1) | REGISTER_BIT(r2);
    if (code <= UINT8_MAX)
        out->clobbers |= REGISTER_BIT(r1 | 1) | REGISTER_BIT(r2 | 1);
}

static enum condition condition_of_mask(unsigned mask)
{
    return mask == 8 ? WHEN_ZERO : mask == 6 || mask == 7 ? WHEN_NONZERO : WHEN_UNKNOWN;
}

static void detail_branch(unsigned code, uint64_t word, struct instruction *out)
{
    unsigned r1 = nibble(word, 2), size = IS_AMONG(code, 0xec64, 0xec65, 0xec7c, 0xec7d) ? 8 : 4;

    if (code == 0x07 || code == 0xa74 || code == 0xc04) {
        out->when = condition_of_mask(r1);
    } else if (IS_AMONG(code, 0xec64, 0xec65, 0xec76, 0xec77)) {
        emit_compare(out, r1, nibble(word, 3), size);
        out->when = condition_of_mask(nibble(word, 8));
    } else if (code >= 0xec7c && code <= 0xec7f) {
        uint64_t value = code & 1 ? bits(word, 15, 8) : (uint64_t)signed_bits(word, 15, 8);
        emit_compare(out, r1, emit_immediate(out, value), size);
        out->when = condition_of_mask(nibble(word, 3));
    }
}

static void detail_other(unsigned code, uint64_t word, uint64_t address, struct instruction *out)
{
    unsigned r1 = nibble(word, 2), r3 = nibble(word, 3);
    int64_t offset;

    if (code == 0x41 || code == 0xe371) { /* la, lay */
        unsigned base = address_of(word, address, &offset, out);
        emit_set(out, r1, base, offset);
    } else if (code == 0xeb0d && !nibble(word, 4)) { /* sllg */
        emit_bitwise(out, EFFECT_SHIFT, r1, r3, bits(word, 21, 16));
    } else if ((code == 0xeb0c || code == 0xeb0a) && !nibble(word, 4)) { /* srlg, srag */
        emit_shift_right(out, r1, r3, bits(word, 21, 16), code == 0xeb0a);
    } else if ((code == 0xec55 || code == 0xec59) &&
               bits(word, 23, 23)) { /* risbg, zeroing the rest */
        emit_rotate_and_mask(out, r1, r3, 64, bits(word, 13, 8), 63 - bits(word, 29, 24),
                             63 - bits(word, 21, 16));
    } else if (code == 0xa57) { /* nill */
        emit_bitwise(out, EFFECT_AND, r1, r1, ~0xffffull | bits(word, 31, 16));
    } else if (code >= 0xb9e8 && code <= 0xb9eb) { /* agrk, sgrk, and their logical forms */
        emit_sum(out, code & 1, nibble(word, 6), nibble(word, 7), nibble(word, 4));
    } else if (code == 0xb9e3) { /* selgr */
        emit_select(out, nibble(word, 6), nibble(word, 7), nibble(word, 4));
    } else if (code == 0xb24f && nibble(word, 7) == 1) { /* ear, with the second half */
        emit_set(out, nibble(word, 6), REGISTER_THREAD, 0);
    } else if (IS_AMONG(code, 0x0e, 0x0f, 0xa8, 0xa9)) {
        detail_string(code, r1, r3, out);
    } else if (IS_AMONG(code, 0xb255, 0xb25d, 0xb25e)) {
        detail_string(code, nibble(word, 6), nibble(word, 7), out);
    } else {
        detail_two_places(word, false, out);
    }
}

void detail_s390x(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    enum { EX = 0x44, EXRL = 0xc60 };
    uint64_t word;

    if (!s390x_fetch(code, address, &word))
        return;
    unsigned opcode = code_of(word);
    const struct opcode *listed = s390x_opcode(opcode);
    if (listed)
        detail_listed(listed, word, address, out);
    else if (out->otherwise)
        detail_branch(opcode, word, out);
    else if (opcode == EXRL && s390x_fetch(code, relative_target(word, address, 0), &word))
        detail_two_places(word, true, out);
    else if (opcode == EX)
        emit_transfer(out, TRANSFER_WRITE, 0, REGISTER_NONE, REGISTER_UNKNOWN, 0);
    else
        detail_other(opcode, word, address, out);
}
