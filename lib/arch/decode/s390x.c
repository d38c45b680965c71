/* z/Architecture, by instruction format. */
#include "lib/arch/decode/s390x.h"

#include "lib/arch/s390x.h"

enum { R14 = 14, ALWAYS = 15 };

static void branch_on_mask(unsigned mask, uint64_t address, uint64_t target,
                           struct instruction *out)
{
    out->padding = !mask;
    if (mask == ALWAYS)
        emit_jump(out, target);
    else if (mask)
        emit_branch(out, address, target);
}

static void clobber_pair(unsigned even, struct instruction *out)
{
    out->clobbers |= REGISTER_BITS(even & ~1u, even | 1);
}

static void decode_short(uint64_t word, uint64_t address, struct instruction *out)
{
    enum { BALR = 0x05, BCR = 0x07, SVC = 0x0a, BASR = 0x0d };
    unsigned opcode = bits(word, 47, 40), r1 = nibble(word, 2), r2 = nibble(word, 3);

    if (opcode == 0) {
        out->flow = FLOW_STOP;
    } else if (opcode == BCR) {
        branch_on_mask(r2 ? r1 : 0, address, 0, out);
        if (!out->padding)
            emit_indirect(out, r2 == R14 ? FLOW_RETURN : FLOW_JUMP, r2, 0);
    } else if ((opcode == BASR || opcode == BALR) && r2) {
        emit_indirect(out, FLOW_CALL, r2, 0);
        emit_call(out, r1, 0);
    } else if (opcode == SVC) {
        /* A small call number is in the instruction, where others have it in r1. */
        out->flow = FLOW_SYSCALL;
        if (bits(word, 39, 32))
            emit_constant(out, 1, bits(word, 39, 32));
    } else if (IS_AMONG(opcode, 0x0e, 0x0f, 0x1c, 0x1d)) {
        clobber_pair(r1, out);
    } else if (opcode < 0x20 && !IS_AMONG(opcode, 0x01, 0x04, 0x15, 0x19)) {
        emit_clobber(out, r1);
    }
}

/* la, lay, lg and stg, with no index register. */
static void address_operation(uint64_t word, enum effect_kind kind, int64_t displacement,
                              struct instruction *out)
{
    unsigned r1 = nibble(word, 2), index = nibble(word, 3), base = nibble(word, 4);

    if (index && base)
        emit_clobber(out, kind == EFFECT_STORE ? REGISTER_NONE : r1);
    else if (kind == EFFECT_STORE)
        emit_store(out, r1, or_zero(base | index), displacement);
    else
        emit(out, kind, r1, or_zero(base | index), REGISTER_NONE, displacement);
}

/* The formats RI and RIL: the same operations with 16 and 32 bits, under other codes. */
static void decode_immediate(uint64_t word, uint64_t address, struct instruction *out)
{
    unsigned code = bits(word, 47, 40) << 4 | nibble(word, 3), r1 = nibble(word, 2);
    unsigned low_bit = out->size == 4 ? 16 : 0;
    uint64_t target = relative_target(word, address, low_bit);
    int64_t value = signed_bits(word, 31, low_bit), unsigned_value = bits(word, 31, low_bit);

    if (code == 0xa74 || code == 0xc04) { /* brc, brcl */
        branch_on_mask(r1, address, target, out);
    } else if (code == 0xa75 || code == 0xc05) { /* bras, brasl */
        emit_call(out, r1, target);
    } else if (IS_AMONG(code, 0xa76, 0xa77, 0xcc6)) { /* brct */
        emit_clobber(out, r1);
        emit_branch(out, address, target);
    } else if (IS_AMONG(code, 0xa78, 0xa79, 0xc01)) { /* lhi, lghi, lgfi */
        emit_constant(out, r1, (uint64_t)value);
    } else if (code == 0xa7b || code == 0xc28) { /* aghi, agfi */
        emit_set(out, r1, r1, value);
    } else if (code == 0xc2a || code == 0xc24) { /* algfi, slgfi */
        emit_set(out, r1, r1, code == 0xc2a ? unsigned_value : -unsigned_value);
    } else if (code == 0xc00) { /* larl */
        emit_constant(out, r1, target);
    } else if (code == 0xc48) { /* lgrl */
        emit_load(out, r1, REGISTER_NONE, (int64_t)target);
    } else if (!IS_AMONG(code, 0xa70, 0xa71, 0xa72, 0xa73, 0xa7e, 0xa7f, 0xc2c, 0xc2d, 0xc2e, 0xc2f,
                         0xc47, 0xc4b, 0xc4f, 0xccd,
                         0xccf)) { /* but for tests, comparisons and stores */
        emit_clobber(out, r1);
    }
}

/* The formats RRE and RRF. */
static void decode_registers(uint64_t word, struct instruction *out)
{
    unsigned code = bits(word, 47, 32), r1 = nibble(word, 6), r2 = nibble(word, 7);

    if (code == 0xb904 || code == 0xb902) /* lgr, ltgr */
        emit_set(out, r1, r2, 0);
    else if (code == 0xb908 || code == 0xb909) /* agr, sgr */
        emit_sum(out, code == 0xb909, r1, r1, r2);
    else if (code == 0xb3c1) /* ldgr */
        emit_set(out, s390x_float_register(r1), r2, 0);
    else if (code == 0xb3cd) /* lgdr */
        emit_set(out, r1, s390x_float_register(r2), 0);
    else if (IS_AMONG(code, 0xb90d, 0xb91d, 0xb983, 0xb986, 0xb987, 0xb996, 0xb997, 0xb9ec))
        clobber_pair(r1, out);
    else if (code >> 8 == 0xb9 /* all but comparisons */
                 ? !IS_AMONG(code & 0xff, 0x20, 0x21, 0x30, 0x31, 0x60, 0x61, 0x72, 0x73, 0xcd,
                             0xcf, 0xdd, 0xdf)
                 : IS_AMONG(code, 0xb222, 0xb24f, 0xb252, 0xb255, 0xb25d, 0xb25e, 0xb38c, 0xb398,
                            0xb399, 0xb39a, 0xb39c, 0xb39d, 0xb39e, 0xb3a8, 0xb3a9, 0xb3aa, 0xb3ac,
                            0xb3ad, 0xb3ae))
        emit_clobber(out, r1);
}

/* The format RXY. */
static void decode_memory(uint64_t word, struct instruction *out)
{
    enum { LG = 0x04, STG = 0x24, LAY = 0x71 };
    unsigned code = bits(word, 7, 0);

    if (code == LG || code == STG || code == LAY)
        address_operation(word,
                          code == LG    ? EFFECT_LOAD
                          : code == STG ? EFFECT_STORE
                                        : EFFECT_SET,
                          long_displacement(word), out);
    else if (!IS_AMONG(code, 0x20, 0x21, 0x25, 0x26, 0x2e, 0x2f, 0x30, 0x31, 0x34, 0x36, 0x3e, 0x3f,
                       0x47, 0x50, 0x55, 0x59, 0x70, 0x72, 0x79, 0x8e, 0xc3, 0xc7, 0xcb, 0xcd,
                       0xcf)) /* but for stores and comparisons */
        emit_clobber(out, nibble(word, 2));
}

/* The format RSY. */
static void decode_multiple(uint64_t word, struct instruction *out)
{
    enum { LMG = 0x04, STMG = 0x24 };
    unsigned code = bits(word, 7, 0), r1 = nibble(word, 2),
             count = ((nibble(word, 3) - r1) & 15) + 1;
    uint8_t registers[16];

    if (code == LMG || code == STMG) {
        for (unsigned i = 0; i < count; i++)
            registers[i] = (r1 + i) & 15;
        emit_transfers(out, code == LMG, registers, count, or_zero(nibble(word, 4)),
                       long_displacement(word), 8);
    } else if (IS_AMONG(code, 0x0a, 0x0b, 0x0c, 0x0d, 0x14, 0x1c, 0x1d, 0x30, 0x4c, 0x80, 0x81) ||
               (code >= 0xdc &&
                !IS_AMONG(code, 0xe1, 0xe3, 0xf3))) { /* shifts, atomics, loads on condition */
        emit_clobber(out, r1);
    }
}

/* The format RIE. */
static void decode_compound(uint64_t word, uint64_t address, struct instruction *out)
{
    enum { AGHIK = 0xd9 };
    unsigned code = bits(word, 7, 0), r1 = nibble(word, 2);
    bool counts = code == 0x44 || code == 0x45;

    if (counts ||
        IS_AMONG(code, 0x64, 0x65, 0x76, 0x77, 0x7c, 0x7d, 0x7e, 0x7f)) /* compare and branch */
        emit_branch(out, address, relative_target(word, address, 16));
    if (code == AGHIK)
        emit_set(out, r1, nibble(word, 3), signed_bits(word, 31, 16));
    else if (counts || IS_AMONG(code, 0x42, 0x46, 0x4e, 0x51, 0x54, 0x55, 0x56, 0x57, 0x59, 0x5d,
                                0xd8, 0xda, 0xdb))
        emit_clobber(out, r1);
}

static void decode_long(uint64_t word, uint64_t address, struct instruction *out)
{
    unsigned opcode = bits(word, 47, 40), r1 = nibble(word, 2);

    if (IS_AMONG(opcode, 0xa5, 0xa7, 0xc0, 0xc2, 0xc4, 0xcc))
        decode_immediate(word, address, out);
    else if (IS_AMONG(opcode, 0xb2, 0xb3, 0xb9))
        decode_registers(word, out);
    else if (opcode == 0xe3)
        decode_memory(word, out);
    else if (opcode == 0xeb)
        decode_multiple(word, out);
    else if (opcode == 0xec)
        decode_compound(word, address, out);
    else if (opcode == 0x41) /* la */
        address_operation(word, EFFECT_SET, bits(word, 27, 16), out);
    else if (opcode == 0x47) { /* bc */
        branch_on_mask(r1, address, 0, out);
        emit_clobber(out, REGISTER_SCRATCH);
    } else if (opcode == 0x84 || opcode == 0x85) { /* brxh, brxle */
        emit_clobber(out, r1);
        emit_branch(out, address, relative_target(word, address, 16));
    } else if (IS_AMONG(opcode, 0x43, 0x48, 0x4a, 0x4b, 0x4c, 0x54, 0x56, 0x57, 0x58, 0x5a, 0x5b,
                        0x5c, 0x5d, 0x5e, 0x5f, 0x71, 0x88, 0x89, 0x8a, 0x8b, 0x8c, 0x8d, 0x8e,
                        0x8f, 0xba, 0xbf) ||
               (opcode == 0xe7 &&
                IS_AMONG(bits(word, 7, 0), 0x21, 0x27))) { /* 32-bit operations; vlgv, lcbb */
        emit_clobber(out, r1);
    }
}

unsigned s390x_fetch(const struct code_reader *code, uint64_t address, uint64_t *word)
{
    static const uint8_t sizes[] = {2, 4, 4, 6};
    uint8_t bytes[8] = {0};
    size_t available = code->read(code->context, address, bytes + 2, 6);
    unsigned size = sizes[bytes[2] >> 6];

    *word = bytes_decode(bytes, 8, (struct byte_format){.big_endian = true});
    return available < size ? 0 : size;
}

bool decode_s390x(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    uint64_t word;

    out->size = (uint8_t)s390x_fetch(code, address, &word);
    if (out->size)
        (out->size == 2 ? decode_short : decode_long)(word, address, out);
    return out->size;
}
