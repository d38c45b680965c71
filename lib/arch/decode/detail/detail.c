#include "lib/arch/decode/detail/detail.h"

uint64_t instruction_writes(const struct instruction *instruction)
{
    uint64_t registers = instruction->clobbers;

    for (size_t i = 0; i < instruction->effect_count; i++)
        if (instruction->effects[i].to != REGISTER_NONE)
            registers |= REGISTER_BIT(instruction->effects[i].to);
    return registers;
}

void instruction_in_detail(instruction_detailer *detailer, const struct code_reader *code,
                           uint64_t address, const struct instruction *decoded,
                           struct instruction *out)
{
    memcpy(out, decoded, offsetof(struct instruction, effects));
    out->effect_count = 0;
    out->clobbers = 0;
    detailer(code, address, out);
    if (out->effect_count) {
        out->clobbers |= instruction_writes(decoded) & ~instruction_writes(out);
    } else {
        out->clobbers |= decoded->clobbers;
        out->effect_count = decoded->effect_count;
        memcpy(out->effects, decoded->effects, decoded->effect_count * sizeof *out->effects);
    }
}

const struct transfer *transfer_find(unsigned code, const struct transfer *table, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (table[i].code == code)
            return &table[i];
    return NULL;
}

void emit_transfer(struct instruction *out, enum transfer_kind kind, unsigned size, unsigned number,
                   unsigned base, int64_t offset)
{
    struct effect access = {
        .from = (uint8_t)base, .size = (uint16_t)size, .is_open_ended = !size, .amount = offset};

    if (kind != TRANSFER_STORE && kind != TRANSFER_WRITE) {
        bool is_kept = kind <= TRANSFER_LOAD_SIGNED && number != REGISTER_NONE;
        access.kind = EFFECT_LOAD;
        access.to = is_kept ? (uint8_t)number : REGISTER_OPERAND;
        access.other = REGISTER_NONE;
        access.is_signed = kind == TRANSFER_LOAD_SIGNED;
        out->effects[out->effect_count++] = access;
    }
    if (kind == TRANSFER_STORE || kind == TRANSFER_WRITE || kind == TRANSFER_UPDATE) {
        access.kind = EFFECT_STORE;
        access.to = REGISTER_NONE;
        access.other = kind == TRANSFER_STORE ? (uint8_t)number : REGISTER_UNKNOWN;
        out->effects[out->effect_count++] = access;
    }
}

void emit_transfer_pair(struct instruction *out, enum transfer_kind kind, unsigned size,
                        unsigned first, unsigned second, unsigned base, int64_t offset)
{
    if (first != base)
        emit_transfer(out, kind, size, first, base, offset);
    emit_transfer(out, kind, size, second, base, offset + size);
    if (first == base)
        emit_transfer(out, kind, size, first, base, offset);
}

void emit_sized(struct instruction *out, enum effect_kind kind, unsigned to, unsigned from,
                unsigned size, bool is_signed)
{
    if (to != REGISTER_NONE || kind == EFFECT_DIVIDE)
        out->effects[out->effect_count++] = (struct effect){
            (uint8_t)kind, (uint8_t)to, (uint8_t)from, REGISTER_NONE, (uint16_t)size, is_signed};
}

void emit_shift_right(struct instruction *out, unsigned to, unsigned from, unsigned amount,
                      bool is_signed)
{
    if (to == REGISTER_NONE)
        return;
    emit_sized(out, EFFECT_SHIFT_RIGHT, to, from, 0, is_signed);
    out->effects[out->effect_count - 1].amount = amount;
}

unsigned emit_indexed(struct instruction *out, unsigned to, unsigned base, unsigned index,
                      unsigned shift)
{
    if (shift)
        emit_bitwise(out, EFFECT_SHIFT, REGISTER_SECOND_OPERAND, index, shift);
    emit_sum(out, false, to, base, shift ? REGISTER_SECOND_OPERAND : index);
    return to;
}

unsigned emit_immediate(struct instruction *out, uint64_t value)
{
    emit_constant(out, REGISTER_SECOND_OPERAND, value);
    return REGISTER_SECOND_OPERAND;
}

void emit_compare(struct instruction *out, unsigned left, unsigned right, unsigned size)
{
    emit_sum(out, true, REGISTER_TESTED, left, right);
    emit_extend(out, REGISTER_TESTED, REGISTER_TESTED, size, false);
}

void emit_rotate_and_mask(struct instruction *out, unsigned to, unsigned from, unsigned width,
                          unsigned rotation, unsigned high, unsigned low)
{
    if (high < low || high >= width) {
        emit_set(out, to, REGISTER_UNKNOWN, 0);
    } else if (low == rotation && high == 63) {
        emit_bitwise(out, EFFECT_SHIFT, to, from, rotation);
    } else if (low >= rotation) {
        emit_bitwise(out, EFFECT_AND, to, from, REGISTER_BITS(low, high) >> rotation);
        emit_bitwise(out, EFFECT_SHIFT, to, to, rotation);
    } else {
        emit_shift_right(out, to, high < rotation ? from : REGISTER_UNKNOWN, width - rotation,
                         false);
        emit_bitwise(out, EFFECT_AND, to, to, REGISTER_BITS(low, high));
    }
}
