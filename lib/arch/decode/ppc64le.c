/* Power ISA 3.1, little-endian. Bits are numbered from the least significant here. */
#include "lib/arch/instruction.h"

enum { LR = REGISTER_SPECIAL, CTR = REGISTER_SPECIAL_JUMP };

static void decode_branch(uint32_t word, uint64_t address, struct instruction *out)
{
    enum { BC = 16, B = 18, BCLR = 16, BCCTR = 528, ALWAYS = 0x14 };
    unsigned opcode = bits(word, 31, 26), extended = bits(word, 10, 1);
    uint64_t base = bits(word, 1, 1) ? 0 : address;

    if (opcode == B)
        emit_jump(out, base + (uint64_t)signed_bits(word, 25, 2) * 4);
    else if (opcode == BC)
        emit_jump(out, base + (uint64_t)signed_bits(word, 15, 2) * 4);
    else if (extended == BCLR)
        emit_indirect(out, FLOW_RETURN, LR, 0);
    else if (extended == BCCTR)
        emit_indirect(out, FLOW_JUMP, CTR, 0);
    else
        return;
    if (opcode != B && (bits(word, 25, 21) & ALWAYS) != ALWAYS)
        out->otherwise = address + 4;
    if (bits(word, 0, 0))
        emit_call(out, LR, out->target);
}

static void decode_special_move(uint32_t word, bool to_special, struct instruction *out)
{
    unsigned rt = bits(word, 25, 21), number = bits(word, 15, 11) << 5 | bits(word, 20, 16);
    unsigned special = number == 8 ? LR : number == 9 ? CTR : REGISTER_NONE;

    if (to_special)
        emit_set(out, special, rt, 0);
    else if (special != REGISTER_NONE)
        emit_set(out, rt, special, 0);
    else
        emit_clobber(out, rt);
}

static bool extended_writes_rt(unsigned extended)
{
    return (extended & 31) == 15 || /* isel */
           /* arithmetic, with or without overflow */
           IS_AMONG(extended & 511, 8, 9, 10, 11, 40, 73, 75, 104, 136, 138, 200, 202, 232, 233,
                    234, 235, 265, 266, 267, 393, 395, 425, 427, 457, 459, 489, 491) ||
           /* loads, and moves from special registers */
           IS_AMONG(extended, 19, 20, 21, 23, 52, 53, 55, 84, 87, 116, 119, 128, 279, 309, 311, 341,
                    343, 371, 373, 375, 384, 416, 448, 480, 532, 534, 755, 790);
}

static bool extended_writes_ra(unsigned extended)
{
    /* logic, shifts and moves from vector registers; then the loads and stores that update */
    return IS_AMONG(extended, 24, 26, 27, 28, 51, 58, 60, 115, 122, 124, 154, 186, 252, 284, 307,
                    316, 378, 412, 444, 476, 506, 508, 536, 538, 539, 570, 792, 794, 824, 826, 827,
                    890, 891, 922, 954, 986) ||
           IS_AMONG(extended, 53, 55, 119, 183, 247, 311, 373, 375, 439, 567, 631, 695, 759);
}

static void decode_extended(uint32_t word, struct instruction *out)
{
    enum { TW = 4, SUBF = 40, STDUX = 181, ADD = 266, MFSPR = 339, OR = 444, MTSPR = 467 };
    unsigned rt = bits(word, 25, 21), ra = bits(word, 20, 16), rb = bits(word, 15, 11),
             extended = bits(word, 10, 1);

    if (extended == TW && rt == 31) {
        out->flow = FLOW_STOP;
    } else if (extended == OR && rt == rb) {
        emit_set(out, ra, rt, 0);
    } else if (extended == ADD || extended == SUBF) {
        emit_sum(out, extended == SUBF, rt, rb, ra);
    } else if (extended == MFSPR || extended == MTSPR) {
        decode_special_move(word, extended == MTSPR, out);
    } else if (extended == STDUX) {
        emit_set(out, REGISTER_SCRATCH, rt, 0);
        emit_sum(out, false, ra, ra, rb);
        emit_store(out, REGISTER_SCRATCH, ra, 0);
    } else {
        emit_clobber(out, extended_writes_rt(extended) ? rt : REGISTER_NONE);
        emit_clobber(out, extended_writes_ra(extended) ? ra : REGISTER_NONE);
    }
}

static void decode_doubleword(uint32_t word, bool load, struct instruction *out)
{
    unsigned rt = bits(word, 25, 21), ra = or_zero(bits(word, 20, 16)), form = bits(word, 1, 0);
    int64_t offset = signed_bits(word, 15, 2) * 4;

    if (form < 2)
        (load ? emit_load : emit_store)(out, rt, ra, offset);
    else if (load) /* lwa */
        emit_clobber(out, rt);
    if (form == 1)
        emit_set(out, ra, ra, offset);
}

static void decode_other(uint32_t word, struct instruction *out)
{
    unsigned opcode = bits(word, 31, 26);
    bool vector_to_general =
        opcode == 4 && (IS_AMONG(bits(word, 5, 0), 48, 49, 51) ||
                        IS_AMONG(bits(word, 10, 0), 1549, 1613, 1677, 1805, 1869, 1933));

    if (vector_to_general || IS_AMONG(opcode, 7, 8, 12, 13, 32, 33, 34, 35, 40, 41, 42, 43))
        emit_clobber(out, bits(word, 25, 21));
    if (IS_AMONG(opcode, 20, 21, 23, 26, 27, 28, 29, 30, 33, 35, 37, 39, 41, 43, 45, 49, 51, 53,
                 55))
        emit_clobber(out, bits(word, 20, 16));
}

bool decode_ppc64le(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    uint32_t word;

    if (!code_fetch(code, address, 4, &word))
        return false;
    unsigned opcode = bits(word, 31, 26), rt = bits(word, 25, 21), ra = bits(word, 20, 16);
    out->size = 4;
    switch (opcode) {
    case 0: /* also the start of a traceback table */
        out->flow = FLOW_STOP;
        break;
    case 1: /* a prefix, to paddi or a load among others */
        out->size = 8;
        if (!code_fetch(code, address + 4, 4, &word))
            return false;
        if (IS_AMONG(bits(word, 31, 26), 14, 32, 34, 40, 41, 57))
            emit_clobber(out, bits(word, 25, 21));
        break;
    case 14: /* addi */
    case 15: /* addis */
        emit_set(out, rt, or_zero(ra), signed_bits(word, 15, 0) * (opcode == 15 ? 0x10000 : 1));
        break;
    case 16:
    case 18:
    case 19:
        decode_branch(word, address, out);
        break;
    case 17: /* sc; scv returns through the link register */
        out->flow = FLOW_SYSCALL;
        emit_clobber(out, bits(word, 1, 0) == 1 ? LR : REGISTER_NONE);
        break;
    case 24: /* ori */
    case 25: /* oris */
        out->padding = rt == ra && !bits(word, 15, 0);
        emit_bitwise(out, EFFECT_OR, ra, rt, bits(word, 15, 0) << (opcode == 25 ? 16 : 0));
        break;
    case 31:
        decode_extended(word, out);
        break;
    case 58:
    case 62:
        decode_doubleword(word, opcode == 58, out);
        break;
    default:
        decode_other(word, out);
    }
    return true;
}
