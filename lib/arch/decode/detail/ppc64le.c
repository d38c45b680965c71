/* Power ISA 3.1 in detail. Bits are numbered from the least significant here. */
#include "lib/arch/decode/detail/detail.h"

enum { READ = TRANSFER_READ, WRITE = TRANSFER_WRITE, LOAD = TRANSFER_LOAD };
enum { SIGNED = TRANSFER_LOAD_SIGNED, STORE = TRANSFER_STORE };

/* By primary opcode. The next one up is the same, and updates the base. */
static const struct transfer with_offset[] = {
    {32, LOAD, 4},  {34, LOAD, 1}, {36, STORE, 4}, {38, STORE, 1}, {40, LOAD, 2}, {42, SIGNED, 2},
    {44, STORE, 2}, {48, READ, 4}, {50, READ, 8},  {52, WRITE, 4}, {54, WRITE, 8}};

/* By primary opcode and the two low bits, which are no part of the offset. */
static const struct transfer with_short_offset[] = {
    {560, READ, 16},      {572, READ, 8},        {573, READ, 4},  {580, LOAD, 8},
    {581, LOAD, 8, true}, {582, SIGNED, 4},      {612, WRITE, 8}, {613, WRITE, 4},
    {620, STORE, 8},      {621, STORE, 8, true}, {622, WRITE, 16}};

/* By extended opcode. */
static const struct transfer with_index[] = {{20, LOAD, 4},
                                             {21, LOAD, 8},
                                             {23, LOAD, 4},
                                             {52, LOAD, 1},
                                             {53, LOAD, 8, true},
                                             {55, LOAD, 4, true},
                                             {84, LOAD, 8},
                                             {87, LOAD, 1},
                                             {116, LOAD, 2},
                                             {119, LOAD, 1, true},
                                             {279, LOAD, 2},
                                             {311, LOAD, 2, true},
                                             {341, SIGNED, 4},
                                             {343, SIGNED, 2},
                                             {373, SIGNED, 4, true},
                                             {375, SIGNED, 2, true},
                                             {149, STORE, 8},
                                             {151, STORE, 4},
                                             {181, STORE, 8, true},
                                             {183, STORE, 4, true},
                                             {215, STORE, 1},
                                             {247, STORE, 1, true},
                                             {407, STORE, 2},
                                             {439, STORE, 2, true},
                                             /* conditional stores; with the bytes reversed; dcbz */
                                             {150, WRITE, 4},
                                             {214, WRITE, 8},
                                             {694, WRITE, 1},
                                             {726, WRITE, 2},
                                             {532, READ, 8},
                                             {534, READ, 4},
                                             {790, READ, 2},
                                             {660, WRITE, 8},
                                             {662, WRITE, 4},
                                             {918, WRITE, 2},
                                             {1014, WRITE, 0},
                                             /* floating-point */
                                             {535, READ, 4},
                                             {567, READ, 4, true},
                                             {599, READ, 8},
                                             {631, READ, 8, true},
                                             {855, READ, 4},
                                             {887, READ, 4},
                                             {663, WRITE, 4},
                                             {695, WRITE, 4, true},
                                             {727, WRITE, 8},
                                             {759, WRITE, 8, true},
                                             {983, WRITE, 4},
                                             /* vector */
                                             {7, READ, 1},
                                             {39, READ, 2},
                                             {71, READ, 4},
                                             {103, READ, 16},
                                             {359, READ, 16},
                                             {135, WRITE, 1},
                                             {167, WRITE, 2},
                                             {199, WRITE, 4},
                                             {231, WRITE, 16},
                                             {487, WRITE, 16},
                                             {12, READ, 4},
                                             {76, READ, 4},
                                             {268, READ, 16},
                                             {332, READ, 8},
                                             {364, READ, 4},
                                             {524, READ, 4},
                                             {588, READ, 8},
                                             {780, READ, 16},
                                             {781, READ, 1},
                                             {812, READ, 16},
                                             {813, READ, 2},
                                             {844, READ, 16},
                                             {876, READ, 16},
                                             {140, WRITE, 4},
                                             {396, WRITE, 16},
                                             {652, WRITE, 4},
                                             {716, WRITE, 8},
                                             {908, WRITE, 16},
                                             {909, WRITE, 1},
                                             {940, WRITE, 16},
                                             {941, WRITE, 2},
                                             {972, WRITE, 16},
                                             {1004, WRITE, 16}};

/* After a prefix of the first type, by primary opcode. */
static const struct transfer prefixed[] = {{41, SIGNED, 4}, {42, READ, 8},   {43, READ, 4},
                                           {46, WRITE, 8},  {47, WRITE, 4},  {50, READ, 16},
                                           {51, READ, 16},  {54, WRITE, 16}, {55, WRITE, 16},
                                           {57, LOAD, 8},   {61, STORE, 8}};

static void detail_transfer(uint32_t word, const struct transfer *found, bool updates_base,
                            unsigned base, int64_t offset, struct instruction *out)
{
    if (!found)
        return;
    emit_transfer(out, found->kind, found->size, bits(word, 25, 21), base, offset);
    if (updates_base || found->updates_base)
        emit_set(out, bits(word, 20, 16), base, offset);
}

static bool is_comparison(uint32_t word)
{
    return IS_AMONG(bits(word, 31, 26), 10, 11) ||
           (bits(word, 31, 26) == 31 && IS_AMONG(bits(word, 10, 1), 0, 32));
}

static void detail_comparison(uint32_t word, struct instruction *out)
{
    unsigned opcode = bits(word, 31, 26), other = bits(word, 15, 11);

    if (opcode != 31)
        other = emit_immediate(out, opcode == 10 ? bits(word, 15, 0)
                                                 : (uint64_t)signed_bits(word, 15, 0));
    emit_compare(out, bits(word, 20, 16), other, 4u << bits(word, 21, 21));
}

/* There are eight fields of conditions, so a branch must test the one that has just been set. */
static void detail_branch(const struct code_reader *code, uint32_t word, uint64_t address,
                          struct instruction *out)
{
    enum { EQUAL = 2, IF_CLEAR = 1, IF_SET = 3 };
    unsigned test = bits(word, 25, 23);
    uint32_t previous;

    if ((test == IF_SET || test == IF_CLEAR) && code_fetch(code, address - 4, 4, &previous) &&
        is_comparison(previous) && bits(word, 20, 16) == 4 * bits(previous, 25, 23) + EQUAL)
        out->when = test == IF_SET ? WHEN_ZERO : WHEN_NONZERO;
}

static void detail_extended(uint32_t word, struct instruction *out)
{
    unsigned rt = bits(word, 25, 21), ra = bits(word, 20, 16), rb = bits(word, 15, 11);
    unsigned extended = bits(word, 10, 1), shift = bits(word, 1, 1) << 5 | rb;
    const struct transfer *found = TRANSFER_FIND(extended, with_index);

    if (found) {
        detail_transfer(word, found, false, emit_indexed(out, REGISTER_ADDRESS, or_zero(ra), rb, 0),
                        0, out);
    } else if (IS_AMONG(extended, 269, 301, 397, 429)) { /* lxvl, stxvl */
        emit_transfer(out, extended < 397 ? TRANSFER_READ : TRANSFER_WRITE, 0, rt, or_zero(ra), 0);
    } else if ((extended & 31) == 15) { /* isel */
        emit_select(out, rt, or_zero(ra), rb);
    } else if (extended == 986 || extended == 922 || extended == 954) { /* extsw, extsh, extsb */
        emit_extend(out, ra, rt, extended == 986 ? 4 : extended == 922 ? 2 : 1, true);
    } else if (extended / 2 == 445) { /* extswsli */
        emit_extend(out, ra, rt, 4, true);
        emit_bitwise(out, EFFECT_SHIFT, ra, ra, shift);
    } else if (extended / 2 == 413) { /* sradi */
        emit_shift_right(out, ra, rt, shift, true);
    } else if (extended == 233) { /* mulld */
        emit_multiply(out, rt, ra, rb);
    } else if (extended == 104) { /* neg */
        emit_sum(out, true, rt, REGISTER_NONE, ra);
    }
}

/* rldicl, rldicr and rldic */
static void detail_rotation(uint32_t word, struct instruction *out)
{
    unsigned shift = bits(word, 1, 1) << 5 | bits(word, 15, 11), form = bits(word, 4, 2);
    unsigned edge = 63 - (bits(word, 5, 5) << 5 | bits(word, 10, 6));

    if (form < 3)
        emit_rotate_and_mask(out, bits(word, 20, 16), bits(word, 25, 21), 64, shift,
                             form == 1 ? 63 : edge,
                             form == 0   ? 0
                             : form == 1 ? edge
                                         : shift);
}

static void detail_prefixed(uint32_t prefix, uint32_t word, uint64_t address,
                            struct instruction *out)
{
    bool is_relative = bits(prefix, 20, 20), is_modified = bits(prefix, 25, 24) == 2;
    unsigned opcode = bits(word, 31, 26), base = or_zero(bits(word, 20, 16));
    int64_t offset = (int64_t)((uint64_t)signed_bits(prefix, 17, 0) * 0x10000 + bits(word, 15, 0) +
                               (is_relative ? address : 0));

    if (is_modified && opcode == 14) /* paddi */
        emit_set(out, bits(word, 25, 21), base, offset);
    else if (!bits(prefix, 24, 24))
        detail_transfer(word,
                        is_modified ? TRANSFER_FIND(opcode, with_offset)
                                    : TRANSFER_FIND(opcode, prefixed),
                        false, base, offset, out);
}

void detail_ppc64le(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    uint32_t word, suffix;

    if (!code_fetch(code, address, 4, &word))
        return;
    unsigned opcode = bits(word, 31, 26), rt = bits(word, 25, 21), ra = bits(word, 20, 16);
    int64_t value = signed_bits(word, 15, 0);
    if (opcode == 1 && code_fetch(code, address + 4, 4, &suffix))
        detail_prefixed(word, suffix, address, out);
    else if (is_comparison(word))
        detail_comparison(word, out);
    else if (out->otherwise)
        detail_branch(code, word, address, out);
    else if (opcode == 7) /* mulli */
        emit_multiply(out, rt, ra, emit_immediate(out, (uint64_t)value));
    else if (opcode == 21) /* rlwinm */
        emit_rotate_and_mask(out, ra, rt, 32, bits(word, 15, 11), 31 - bits(word, 10, 6),
                             31 - bits(word, 5, 1));
    else if (opcode == 28) /* andi. */
        emit_bitwise(out, EFFECT_AND, ra, rt, bits(word, 15, 0));
    else if (opcode == 30)
        detail_rotation(word, out);
    else if (opcode == 31)
        detail_extended(word, out);
    else if (opcode == 61 && bits(word, 1, 0) == 1) /* lxv, stxv */
        emit_transfer(out, bits(word, 2, 2) ? TRANSFER_WRITE : TRANSFER_READ, 16, rt, or_zero(ra),
                      value & ~15);
    else if (opcode >= 56)
        detail_transfer(word, TRANSFER_FIND(10 * opcode + bits(word, 1, 0), with_short_offset),
                        false, or_zero(ra), value & ~3, out);
    else
        detail_transfer(word, TRANSFER_FIND(opcode & ~1u, with_offset), opcode & 1, or_zero(ra),
                        value, out);
}
