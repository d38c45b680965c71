/* LA64, by the opcode table of the LoongArch Reference Manual, volume 1. */
#include "lib/arch/instruction.h"

enum { RA = 1 };

/* A far call or jump is pcaddu18i, then jirl through the register that it set. */
static uint64_t far_target(const struct code_reader *code, uint64_t address, unsigned through,
                           int64_t offset)
{
    uint32_t word;

    if (!code_fetch(code, address - 4, 4, &word) || bits(word, 31, 25) != 0x0f ||
        bits(word, 4, 0) != through)
        return 0;
    return address - 4 + (uint64_t)(signed_bits(word, 24, 5) * (1 << 18) + offset);
}

static void decode_jirl(const struct code_reader *code, uint32_t word, uint64_t address,
                        struct instruction *out)
{
    unsigned rd = bits(word, 4, 0), rj = bits(word, 9, 5);
    int64_t offset = signed_bits(word, 25, 10) * 4;

    out->target = far_target(code, address, rj, offset);
    emit_indirect(out, rj == RA && !out->target ? FLOW_RETURN : FLOW_JUMP, or_zero(rj), offset);
    /* A PLT entry links to a temporary, for the resolver's sake, and is a jump all the same. */
    if (rd == RA)
        emit_call(out, RA, out->target);
    else
        emit_clobber(out, or_zero(rd));
}

static void decode_branch(const struct code_reader *code, uint32_t word, uint64_t address,
                          struct instruction *out)
{
    unsigned opcode = bits(word, 31, 26);
    int64_t low = bits(word, 25, 10);

    if (opcode <= 0x12) /* beqz, bnez, bceqz, bcnez */
        emit_branch(out, address,
                    address + (uint64_t)(signed_bits(word, 4, 0) * 0x10000 + low) * 4);
    else if (opcode == 0x13)
        decode_jirl(code, word, address, out);
    else if (opcode == 0x14) /* b */
        emit_jump(out, address + (uint64_t)(signed_bits(word, 9, 0) * 0x10000 + low) * 4);
    else if (opcode == 0x15) /* bl */
        emit_call(out, RA, address + (uint64_t)(signed_bits(word, 9, 0) * 0x10000 + low) * 4);
    else /* beq to bgeu */
        emit_branch(out, address, address + (uint64_t)signed_bits(word, 25, 10) * 4);
}

static bool decode_upper_immediate(uint32_t word, uint64_t address, struct instruction *out)
{
    unsigned rd = or_zero(bits(word, 4, 0));
    uint64_t value = (uint64_t)signed_bits(word, 24, 5);

    switch (bits(word, 31, 25)) {
    case 0x08: /* addu16i.d */
    case 0x09:
        emit_set(out, rd, or_zero(bits(word, 9, 5)), signed_bits(word, 25, 10) * 0x10000);
        return true;
    case 0x0a: /* lu12i.w */
        emit_constant(out, rd, value << 12);
        return true;
    case 0x0d: /* pcalau12i */
        emit_constant(out, rd, (address & ~0xfffull) + (value << 12));
        return true;
    case 0x0e: /* pcaddu12i */
        emit_constant(out, rd, address + (value << 12));
        return true;
    default:
        return false;
    }
}

static bool decode_followed(uint32_t word, struct instruction *out)
{
    unsigned rd = or_zero(bits(word, 4, 0)), rj = or_zero(bits(word, 9, 5)),
             rk = or_zero(bits(word, 14, 10));
    unsigned op8 = bits(word, 31, 24), op10 = bits(word, 31, 22), op17 = bits(word, 31, 15);

    if (op10 == 0x0b || (op10 == 0x0a && rj == REGISTER_NONE)) /* addi.d; addi.w as li */
        emit_set(out, rd, rj, signed_bits(word, 21, 10));
    else if (op10 == 0x0e) /* ori */
        emit_bitwise(out, EFFECT_OR, rd, rj, bits(word, 21, 10));
    else if (op10 == 0xa3 || op10 == 0xa7) /* ld.d, st.d */
        (op10 == 0xa3 ? emit_load : emit_store)(out, rd, rj, signed_bits(word, 21, 10));
    else if (op8 == 0x26 || op8 == 0x27) /* ldptr.d, stptr.d */
        (op8 == 0x26 ? emit_load : emit_store)(out, rd, rj, signed_bits(word, 23, 10) * 4);
    else if (op17 == 0x21 || op17 == 0x23) /* add.d, sub.d */
        emit_sum(out, op17 == 0x23, rd, rj, rk);
    else if (op17 == 0x2a && rk == REGISTER_NONE) /* move */
        emit_set(out, rd, rj, 0);
    else
        return false;
    return true;
}

static bool writes_rd(uint32_t word)
{
    unsigned op8 = bits(word, 31, 24), op10 = bits(word, 31, 22), op16 = bits(word, 31, 16);

    return op8 == 0x00 || op8 == 0x02 || op8 == 0x03 || /* integer arithmetic */
           (op8 >= 0x10 && op8 <= 0x24) ||              /* upper immediates, ll, sc, ldptr.w */
           IS_AMONG(op10, 0xa0, 0xa1, 0xa2, 0xa8, 0xa9, 0xaa) || /* narrow loads */
           IS_AMONG(op16, 0x3800, 0x3804, 0x3808, 0x380c, 0x3820, 0x3824, 0x3828) || /* ldx */
           (op16 >= 0x3857 && op16 <= 0x3871) ||                                     /* atomics */
           IS_AMONG(op16, 0x72ef, 0x72f3, 0x76ef, 0x76f3) || /* vpickve2gr */
           (op16 == 0x0114 &&
            IS_AMONG(bits(word, 15, 10), 0x2d, 0x2e, 0x2f, 0x32, 0x37)); /* mov*2gr */
}

bool decode_loongarch64(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    enum { NOP = 0x03400000, BREAK = 0x54, SYSCALL = 0x56 };
    uint32_t word;

    if (!code_fetch(code, address, 4, &word))
        return false;
    out->size = 4;
    out->padding = word == NOP;
    /* An amswap.w whose result register is also its address is the ABI's undefined instruction. */
    bool undefined =
        !word || (bits(word, 31, 15) == 0x70c0 && bits(word, 9, 5) == bits(word, 4, 0));
    if (undefined || bits(word, 31, 15) == BREAK)
        out->flow = FLOW_STOP;
    else if (bits(word, 31, 15) == SYSCALL)
        out->flow = FLOW_SYSCALL;
    else if (bits(word, 31, 26) >= 0x10 && bits(word, 31, 26) <= 0x1b)
        decode_branch(code, word, address, out);
    else if (!decode_upper_immediate(word, address, out) && !decode_followed(word, out) &&
             writes_rd(word))
        emit_clobber(out, or_zero(bits(word, 4, 0)));
    return true;
}
