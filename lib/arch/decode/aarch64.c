/* A64, by the encoding groups of the Arm Architecture Reference Manual. */
#include "lib/arch/decode/aarch64.h"

enum { LR = 30 };

static void decode_move_wide(uint32_t word, struct instruction *out)
{
    unsigned rd = or_xzr(bits(word, 4, 0)), shift = 16 * bits(word, 22, 21);
    uint64_t value = (uint64_t)bits(word, 20, 5) << shift;
    uint64_t mask = bits(word, 31, 31) ? UINT64_MAX : UINT32_MAX;

    if (bits(word, 30, 29) == 3) { /* movk */
        emit_bitwise(out, EFFECT_AND, rd, rd, ~(0xffffull << shift) & mask);
        emit_bitwise(out, EFFECT_OR, rd, rd, value);
    } else { /* movz, movn */
        emit_constant(out, rd, (bits(word, 30, 30) ? value : ~value) & mask);
    }
}

static void decode_immediate(uint32_t word, uint64_t address, struct instruction *out)
{
    unsigned rd = bits(word, 4, 0), group = bits(word, 25, 23);
    bool wide = bits(word, 31, 31), sets_flags = bits(word, 29, 29);

    if (group < 2) { /* adr, adrp */
        uint64_t offset = (uint64_t)(signed_bits(word, 23, 5) * 4 + bits(word, 30, 29));
        emit_constant(out, or_xzr(rd),
                      wide ? (address & ~0xfffull) + (offset << 12) : address + offset);
    } else if (group == 2 && wide) { /* add, sub */
        int64_t amount = (int64_t)bits(word, 21, 10) << (12 * bits(word, 22, 22));
        emit_set(out, sets_flags ? or_xzr(rd) : rd, bits(word, 9, 5),
                 bits(word, 30, 30) ? -amount : amount);
    } else if (group == 5) {
        decode_move_wide(word, out);
    } else { /* of the rest, and, orr and eor can write the stack pointer */
        emit_clobber(out, group == 4 && bits(word, 30, 29) != 3 ? rd : or_xzr(rd));
    }
}

static void decode_register(uint32_t word, struct instruction *out)
{
    unsigned rd = bits(word, 4, 0), rn = bits(word, 9, 5), rm = or_xzr(bits(word, 20, 16));
    bool subtract = bits(word, 30, 30);

    if ((word & 0xffe0ffe0) == 0xaa0003e0) /* mov */
        emit_set(out, or_xzr(rd), rm, 0);
    else if ((word & 0xbfe0fc00) == 0x8b206000) /* add, sub: extended, by nothing */
        emit_sum(out, subtract, rd, rn, rm);
    else if ((word & 0x3fe00000) == 0x0b200000) /* the same, with a real extension */
        emit_clobber(out, rd);
    else if ((word & 0xbfe0fc00) == 0x8b000000) /* add, sub: shifted, by nothing */
        emit_sum(out, subtract, or_xzr(rd), or_xzr(rn), rm);
    /* ccmp writes no register, and a signed pointer is still the same return address. */
    else if (bits(word, 28, 21) != 0xd2 && bits(word, 31, 16) != 0xdac1)
        emit_clobber(out, or_xzr(rd));
}

static void decode_branch(uint32_t word, uint64_t address, struct instruction *out)
{
    unsigned rn = or_xzr(bits(word, 9, 5));

    if (bits(word, 31, 26) == 0x05) { /* b */
        emit_jump(out, address + (uint64_t)signed_bits(word, 25, 0) * 4);
    } else if (bits(word, 31, 26) == 0x25) { /* bl */
        emit_call(out, LR, address + (uint64_t)signed_bits(word, 25, 0) * 4);
    } else if (bits(word, 30, 25) == 0x1a || bits(word, 31, 24) == 0x54) { /* cbz, b.cond */
        emit_branch(out, address, address + (uint64_t)signed_bits(word, 23, 5) * 4);
    } else if (bits(word, 30, 25) == 0x1b) { /* tbz */
        emit_branch(out, address, address + (uint64_t)signed_bits(word, 18, 5) * 4);
    } else if (bits(word, 31, 25) == 0x6b) { /* br, blr, ret, and their authenticating forms */
        unsigned operation = bits(word, 23, 21);
        emit_indirect(out, operation == 2 ? FLOW_RETURN : FLOW_JUMP,
                      operation == 2 && bits(word, 11, 11) ? LR : rn, 0);
        if (operation == 1)
            emit_call(out, LR, 0);
    } else if (bits(word, 31, 24) == 0xd4) { /* svc; brk, hlt */
        out->flow = bits(word, 23, 21) == 0 ? FLOW_SYSCALL : FLOW_STOP;
    } else if (bits(word, 31, 21) == 0x6a9) { /* mrs */
        emit_clobber(out, or_xzr(bits(word, 4, 0)));
    }
    out->padding = word == 0xd503201f;
}

enum indexing { OFFSET, POST_INDEX, PRE_INDEX };

/* `count` is 0 for what is no whole general register: then only the base matters. */
static void transfer(uint32_t word, bool load, unsigned count, enum indexing indexing,
                     int64_t offset, struct instruction *out)
{
    uint8_t registers[] = {(uint8_t)or_xzr(bits(word, 4, 0)), (uint8_t)or_xzr(bits(word, 14, 10))};
    unsigned base = bits(word, 9, 5);

    emit_transfers(out, load, registers, count, base, indexing == POST_INDEX ? 0 : offset, 8);
    if (indexing != OFFSET)
        emit_set(out, base, base, offset);
}

static enum indexing indexing_of(unsigned field)
{
    return field == 1 ? POST_INDEX : field == 3 ? PRE_INDEX : OFFSET;
}

static void decode_pair(uint32_t word, bool vector, struct instruction *out)
{
    unsigned kind = bits(word, 31, 30), scale = 2 + (vector ? kind : kind / 2);
    bool load = bits(word, 22, 22), whole = !vector && kind == 2;

    transfer(word, load, whole ? 2 : 0, indexing_of(bits(word, 24, 23)),
             signed_bits(word, 21, 15) * (1 << scale), out);
    if (load && !vector && !whole) {
        emit_clobber(out, or_xzr(bits(word, 4, 0)));
        emit_clobber(out, or_xzr(bits(word, 14, 10)));
    }
}

static void decode_single(uint32_t word, bool vector, struct instruction *out)
{
    unsigned size = bits(word, 31, 30), operation = bits(word, 23, 22);
    bool whole = !vector && size == 3 && operation < 2;
    bool writes = !vector && operation && !(size == 3 && operation == 2); /* but for prfm */

    if (bits(word, 24, 24)) {
        transfer(word, operation, whole, OFFSET, (int64_t)bits(word, 21, 10) * 8, out);
    } else if (!bits(word, 21, 21)) {
        transfer(word, operation, whole, indexing_of(bits(word, 11, 10)), signed_bits(word, 20, 12),
                 out);
    } else { /* a register offset, or an atomic operation */
        writes |= !vector && bits(word, 11, 10) != 2;
        whole = false;
    }
    if (writes && !whole)
        emit_clobber(out, or_xzr(bits(word, 4, 0)));
}

static void decode_memory(uint32_t word, struct instruction *out)
{
    bool vector = bits(word, 26, 26);
    unsigned group = bits(word, 29, 28);

    if (group == 2) {
        decode_pair(word, vector, out);
    } else if (group == 3) {
        decode_single(word, vector, out);
    } else if (vector) { /* ld1 and the like, which may advance the base */
        if (group == 0 && bits(word, 23, 23))
            emit_clobber(out, bits(word, 9, 5));
    } else if (group == 1 || bits(word, 22, 22)) { /* literal, exclusive and acquiring loads */
        emit_clobber(out, or_xzr(bits(word, 4, 0)));
    }
    if (group == 0 && !vector) /* the status of an exclusive store, or what cas found */
        emit_clobber(out, or_xzr(bits(word, 20, 16)));
}

static bool vector_writes_general(uint32_t word)
{
    return ((word & 0x7f20fc00) == 0x1e200000 &&
            IS_AMONG(bits(word, 18, 16), 0, 1, 4, 5, 6)) || /* fcvt, fmov */
           (word & 0x7f3e0000) == 0x1e180000 ||             /* fcvtz to fixed point */
           (word & 0xbfe0ec00) == 0x0e002c00 ||             /* smov, umov */
           (word & 0xff20e000) == 0x0420e000 ||             /* cnt, inc, dec */
           (word & 0xfffff800) == 0x04bf5000;               /* rdvl */
}

bool decode_aarch64(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    uint32_t word;

    if (!code_fetch(code, address, 4, &word))
        return false;
    out->size = 4;
    unsigned group = bits(word, 28, 25);
    if (bits(word, 31, 16) == 0) /* udf */
        out->flow = FLOW_STOP;
    else if ((group & 0xe) == 0x8)
        decode_immediate(word, address, out);
    else if ((group & 0xe) == 0xa)
        decode_branch(word, address, out);
    else if ((group & 0x5) == 0x4)
        decode_memory(word, out);
    else if ((group & 0x7) == 0x5)
        decode_register(word, out);
    else if ((word & 0xffa0f000) == 0x04205000) /* addvl, addpl */
        emit_clobber(out, bits(word, 4, 0));
    else if (vector_writes_general(word))
        emit_clobber(out, or_xzr(bits(word, 4, 0)));
    return true;
}
