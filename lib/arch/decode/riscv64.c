/* RV64GC, and those vector instructions that write a general register. */
#include "lib/arch/instruction.h"

enum { RA = 1, SP, T0 = 5 };

enum opcode {
    LOAD = 0x03,
    OP_IMM = 0x13,
    AUIPC = 0x17,
    OP_IMM_32 = 0x1b,
    STORE = 0x23,
    AMO = 0x2f,
    OP = 0x33,
    LUI = 0x37,
    OP_32 = 0x3b,
    OP_FP = 0x53,
    OP_V = 0x57,
    BRANCH = 0x63,
    JALR = 0x67,
    JAL = 0x6f,
    SYSTEM = 0x73,
};

/* t0 is the link register of millicode, such as the shared prologues of -msave-restore. */
static bool is_link(unsigned number)
{
    return number == RA || number == T0;
}

static void jump_and_link(unsigned rd, struct instruction *out)
{
    if (is_link(rd))
        emit_call(out, rd, out->target);
    else
        emit_clobber(out, or_zero(rd));
}

static void jump_through(unsigned rd, unsigned rs1, int64_t offset, struct instruction *out)
{
    emit_indirect(out, is_link(rs1) && !out->target ? FLOW_RETURN : FLOW_JUMP, or_zero(rs1),
                  offset);
    jump_and_link(rd, out);
}

/* A far call or jump is auipc, then jalr through the register that it set. */
static uint64_t far_target(const struct code_reader *code, uint64_t address, unsigned through,
                           int64_t offset)
{
    uint32_t word;

    if (!code_fetch(code, address - 4, 4, &word) || bits(word, 6, 0) != AUIPC ||
        bits(word, 11, 7) != through)
        return 0;
    return address - 4 + (uint64_t)(signed_bits(word, 31, 12) * 0x1000 + offset);
}

static bool decode_flow(const struct code_reader *code, uint32_t word, uint64_t address,
                        struct instruction *out)
{
    enum { ECALL = 0x00000073, EBREAK = 0x00100073, UNIMP = 0xc0001073 };
    unsigned opcode = bits(word, 6, 0), rd = bits(word, 11, 7), rs1 = bits(word, 19, 15);
    uint64_t sign = (uint64_t)signed_bits(word, 31, 31);

    if (opcode == BRANCH) {
        emit_branch(out, address,
                    address + (sign << 12 | bits(word, 7, 7) << 11 | bits(word, 30, 25) << 5 |
                               bits(word, 11, 8) << 1));
    } else if (opcode == JAL) {
        emit_jump(out, address + (sign << 20 | bits(word, 19, 12) << 12 | bits(word, 20, 20) << 11 |
                                  bits(word, 30, 21) << 1));
        jump_and_link(rd, out);
    } else if (opcode == JALR) {
        out->target = far_target(code, address, rs1, signed_bits(word, 31, 20));
        jump_through(rd, rs1, signed_bits(word, 31, 20), out);
    } else if (word == ECALL) {
        out->flow = FLOW_SYSCALL;
    } else if (word == EBREAK || word == UNIMP) {
        out->flow = FLOW_STOP;
    }
    return out->flow != FLOW_NEXT;
}

static bool writes_rd(uint32_t word)
{
    unsigned opcode = bits(word, 6, 0), funct3 = bits(word, 14, 12);

    if (opcode == OP_FP) /* comparisons, conversions and moves to integers */
        return IS_AMONG(bits(word, 31, 27), 0x14, 0x18, 0x1c);
    if (opcode == OP_V) /* vsetvl; vmv.x.s, vcpop, vfirst */
        return funct3 == 7 || (funct3 == 2 && bits(word, 31, 26) == 0x10);
    return IS_AMONG(opcode, LOAD, OP_IMM, OP_IMM_32, AMO, OP, OP_32, SYSTEM);
}

static void decode_data(uint32_t word, uint64_t address, struct instruction *out)
{
    unsigned opcode = bits(word, 6, 0), funct3 = bits(word, 14, 12), funct7 = bits(word, 31, 25);
    unsigned rd = or_zero(bits(word, 11, 7)), rs1 = or_zero(bits(word, 19, 15)),
             rs2 = or_zero(bits(word, 24, 20));

    out->padding = word == OP_IMM;
    if (opcode == LUI || opcode == AUIPC)
        emit_constant(out, rd,
                      (uint64_t)signed_bits(word, 31, 12) * 0x1000 +
                          (opcode == AUIPC ? address : 0));
    else if ((opcode == OP_IMM || opcode == OP_IMM_32) &&
             funct3 == 0) /* addi; addiw finishes constants */
        emit_set(out, rd, rs1, signed_bits(word, 31, 20));
    else if (opcode == OP_IMM && funct3 == 1 && bits(word, 31, 26) == 0) /* slli */
        emit_bitwise(out, EFFECT_SHIFT, rd, rs1, bits(word, 25, 20));
    else if (opcode == OP && funct3 == 0 && (funct7 == 0 || funct7 == 0x20)) /* add, sub */
        emit_sum(out, funct7, rd, rs1, rs2);
    else if (opcode == LOAD && funct3 == 3)
        emit_load(out, rd, rs1, signed_bits(word, 31, 20));
    else if (opcode == STORE && funct3 == 3)
        emit_store(out, rs2, rs1, signed_bits(word, 31, 25) * 32 + bits(word, 11, 7));
    else if (writes_rd(word))
        emit_clobber(out, rd);
}

static void decode_quadrant_0(uint32_t half, struct instruction *out)
{
    unsigned rd = 8 + bits(half, 4, 2), rs1 = 8 + bits(half, 9, 7), funct3 = bits(half, 15, 13);
    int64_t offset = bits(half, 6, 5) << 6 | bits(half, 12, 10) << 3;

    if (!half)
        out->flow = FLOW_STOP;
    else if (funct3 == 0) /* c.addi4spn */
        emit_set(out, rd, SP,
                 bits(half, 10, 7) << 6 | bits(half, 12, 11) << 4 | bits(half, 5, 5) << 3 |
                     bits(half, 6, 6) << 2);
    else if (funct3 == 3) /* c.ld */
        emit_load(out, rd, rs1, offset);
    else if (funct3 == 7) /* c.sd */
        emit_store(out, rd, rs1, offset);
    else if (funct3 == 2 || (funct3 == 4 && !bits(half, 11, 11))) /* narrow loads */
        emit_clobber(out, rd);
}

static void decode_quadrant_1(uint32_t half, uint64_t address, struct instruction *out)
{
    unsigned rd = or_zero(bits(half, 11, 7)), short_rd = 8 + bits(half, 9, 7),
             funct3 = bits(half, 15, 13);
    uint64_t sign = (uint64_t)signed_bits(half, 12, 12);
    int64_t immediate = (int64_t)(sign << 5 | bits(half, 6, 2));

    out->padding = half == 1;
    if (funct3 <= 1) /* c.addi, c.addiw */
        emit_set(out, rd, rd, immediate);
    else if (funct3 == 2) /* c.li */
        emit_constant(out, rd, (uint64_t)immediate);
    else if (funct3 == 3 && rd == SP) /* c.addi16sp */
        emit_set(out, SP, SP,
                 (int64_t)(sign << 9 | bits(half, 4, 3) << 7 | bits(half, 5, 5) << 6 |
                           bits(half, 2, 2) << 5 | bits(half, 6, 6) << 4));
    else if (funct3 == 3) /* c.lui */
        emit_constant(out, rd, (uint64_t)immediate << 12);
    else if (funct3 == 4 && bits(half, 12, 10) == 3 && bits(half, 6, 5) == 0) /* c.sub */
        emit_sum(out, true, short_rd, short_rd, 8 + bits(half, 4, 2));
    else if (funct3 == 4)
        emit_clobber(out, short_rd);
    else if (funct3 == 5) /* c.j */
        emit_jump(out,
                  address + (sign << 11 | bits(half, 8, 8) << 10 | bits(half, 10, 9) << 8 |
                             bits(half, 6, 6) << 7 | bits(half, 7, 7) << 6 | bits(half, 2, 2) << 5 |
                             bits(half, 11, 11) << 4 | bits(half, 5, 3) << 1));
    else /* c.beqz, c.bnez */
        emit_branch(out, address,
                    address + (sign << 8 | bits(half, 6, 5) << 6 | bits(half, 2, 2) << 5 |
                               bits(half, 11, 10) << 3 | bits(half, 4, 3) << 1));
}

static void decode_quadrant_2(uint32_t half, struct instruction *out)
{
    unsigned rd = bits(half, 11, 7), rs2 = bits(half, 6, 2), funct3 = bits(half, 15, 13),
             high = bits(half, 12, 12);

    if (funct3 == 0) /* c.slli */
        emit_bitwise(out, EFFECT_SHIFT, or_zero(rd), or_zero(rd), high << 5 | rs2);
    else if (funct3 == 2) /* c.lwsp */
        emit_clobber(out, or_zero(rd));
    else if (funct3 == 3) /* c.ldsp */
        emit_load(out, or_zero(rd), SP, bits(half, 4, 2) << 6 | high << 5 | bits(half, 6, 5) << 3);
    else if (funct3 == 7) /* c.sdsp */
        emit_store(out, or_zero(rs2), SP, bits(half, 9, 7) << 6 | bits(half, 12, 10) << 3);
    else if (funct3 == 4 && rs2) /* c.add, c.mv */
        emit_sum(out, false, or_zero(rd), high ? or_zero(rd) : REGISTER_NONE, rs2);
    else if (funct3 == 4 && rd) /* c.jalr, c.jr */
        jump_through(high ? RA : 0, rd, 0, out);
    else if (funct3 == 4) /* c.ebreak */
        out->flow = FLOW_STOP;
}

bool decode_riscv64(const struct code_reader *code, uint64_t address, struct instruction *out)
{
    uint32_t word;

    if (!code_fetch(code, address, 2, &word))
        return false;
    unsigned quadrant = bits(word, 1, 0);
    out->size = quadrant == 3 ? 4 : 2;
    if (quadrant == 0)
        decode_quadrant_0(word, out);
    else if (quadrant == 1)
        decode_quadrant_1(word, address, out);
    else if (quadrant == 2)
        decode_quadrant_2(word, out);
    else if (!code_fetch(code, address, 4, &word))
        return false;
    else if (!decode_flow(code, word, address, out))
        decode_data(word, address, out);
    return true;
}
