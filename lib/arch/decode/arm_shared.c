#include "lib/arch/decode/arm_shared.h"

unsigned arm_destination(struct instruction *out, unsigned number)
{
    if (number != ARM_PC)
        return number;
    out->flow = FLOW_JUMP;
    return REGISTER_SCRATCH;
}

void arm_branch_exchange(struct instruction *out, unsigned through)
{
    emit_indirect(out, through == ARM_LR ? FLOW_RETURN : FLOW_JUMP, through, 0);
}

void arm_set(struct instruction *out, unsigned to, unsigned from, int64_t amount, uint64_t pc)
{
    if (from == ARM_PC)
        emit_constant(out, arm_destination(out, to), pc + (uint64_t)amount);
    else if (to == ARM_PC && !amount)
        arm_branch_exchange(out, from);
    else
        emit_set(out, arm_destination(out, to), from, amount);
}

void arm_move_half(struct instruction *out, unsigned to, bool top, uint32_t value)
{
    if (top) {
        emit_bitwise(out, EFFECT_AND, to, to, 0xffff);
        emit_bitwise(out, EFFECT_OR, to, to, (uint64_t)value << 16);
    } else {
        emit_constant(out, to, value);
    }
}

void arm_load_literal(const struct code_reader *code, struct instruction *out, unsigned to,
                      uint64_t address)
{
    uint32_t value;

    if (code_fetch(code, address, 4, &value))
        emit_constant(out, arm_destination(out, to), value);
    else
        emit_clobber(out, arm_destination(out, to));
}

void arm_transfer(struct instruction *out, bool load, const uint8_t *registers, unsigned count,
                  struct arm_addressing addressing)
{
    uint8_t mapped[16];
    unsigned base = addressing.base;

    for (unsigned i = 0; i < count; i++)
        mapped[i] = (uint8_t)(load ? arm_destination(out, registers[i]) : registers[i]);
    if (out->flow == FLOW_JUMP && (base == ARM_SP || (base == ARM_FP && count > 1)))
        out->flow = FLOW_RETURN;
    emit_transfers(out, load, mapped, count, base, addressing.before ? addressing.offset : 0, 4);
    if (addressing.write_back)
        emit_set(out, base, base, addressing.offset);
}

void arm_transfer_multiple(struct instruction *out, uint32_t word)
{
    bool before = bits(word, 24, 24), upward = bits(word, 23, 23), load = bits(word, 20, 20);
    unsigned base = bits(word, 19, 16), count = 0;
    uint8_t registers[16];

    for (uint8_t number = 0; number < 16; number++)
        if (word & 1u << number)
            registers[count++] = number;
    int64_t total = upward ? 4 * (int64_t)count : -4 * (int64_t)count;
    int64_t lowest = (upward ? 0 : total) + (before == upward ? 4 : 0);
    arm_transfer(out, load, registers, count,
                 (struct arm_addressing){base, lowest, .before = true});
    if (bits(word, 21, 21) && !(load && word & 1u << base))
        emit_set(out, base, base, total);
}

void arm_coprocessor(struct instruction *out, uint32_t word)
{
    unsigned rn = bits(word, 19, 16), rt = bits(word, 15, 12);
    int64_t size = 4 * (int64_t)bits(word, 7, 0);

    if (bits(word, 27, 20) == 0xc5) { /* mrrc, vmov to two registers */
        emit_clobber(out, rn);
        emit_clobber(out, rt);
    } else if (bits(word, 27, 25) == 6 && bits(word, 21, 21)) { /* vpush, vpop and the like */
        emit_set(out, rn, rn, bits(word, 23, 23) ? size : -size);
    } else if (bits(word, 27, 24) == 0xe && bits(word, 20, 20) &&
               bits(word, 4, 4)) { /* mrc, vmov */
        emit_clobber(out, rt);
    }
}
