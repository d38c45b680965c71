/* What the detailers share. Each says what an instruction does to memory, and the arithmetic that
 * compilers use on pointers and indexes. Any other result stays a clobber. */
#pragma once

#include "lib/arch/instruction.h"

/* What an instruction does with a place in memory, and with the register that it names. */
enum transfer_kind {
    TRANSFER_LOAD,        /* with zeros above */
    TRANSFER_LOAD_SIGNED, /* with the sign above */
    TRANSFER_STORE,
    /* These leave the register out: it is not a general one, or is not simply moved. */
    TRANSFER_READ,
    TRANSFER_WRITE,
    TRANSFER_UPDATE,
};

/* A row of a table of opcodes. */
struct transfer {
    uint16_t code;
    uint8_t kind;
    uint8_t size; /* 0 if it is not in the instruction */
    bool updates_base;
};

const struct transfer *transfer_find(unsigned code, const struct transfer *table, size_t count);
#define TRANSFER_FIND(code, table) transfer_find(code, table, sizeof(table) / sizeof *(table))

/* A `size` of 0 makes it open-ended. What TRANSFER_READ reads is left in REGISTER_OPERAND. */
void emit_transfer(struct instruction *out, enum transfer_kind kind, unsigned size, unsigned number,
                   unsigned base, int64_t offset);

/* Two registers, to or from consecutive places. */
void emit_transfer_pair(struct instruction *out, enum transfer_kind kind, unsigned size,
                        unsigned first, unsigned second, unsigned base, int64_t offset);

void emit_sized(struct instruction *out, enum effect_kind kind, unsigned to, unsigned from,
                unsigned size, bool is_signed);
void emit_shift_right(struct instruction *out, unsigned to, unsigned from, unsigned amount,
                      bool is_signed);

/* to = base + (index << shift), by way of REGISTER_SECOND_OPERAND. Returns `to`. */
unsigned emit_indexed(struct instruction *out, unsigned to, unsigned base, unsigned index,
                      unsigned shift);

/* Puts a constant where an effect can take it as a register, which it returns. */
unsigned emit_immediate(struct instruction *out, uint64_t value);

/* Compares the low `size` bytes of two registers. */
void emit_compare(struct instruction *out, unsigned left, unsigned right, unsigned size);

/* to = (from rotated left) & the bits from `high` down to `low`, where that is a shift and a mask.
 */
void emit_rotate_and_mask(struct instruction *out, unsigned to, unsigned from, unsigned width,
                          unsigned rotation, unsigned high, unsigned low);

static inline void emit_extend(struct instruction *out, unsigned to, unsigned from, unsigned size,
                               bool is_signed)
{
    emit_sized(out, EFFECT_EXTEND, to, from, size, is_signed);
}

static inline void emit_select(struct instruction *out, unsigned to, unsigned one, unsigned other)
{
    emit(out, EFFECT_SELECT, to, one, other, 0);
}

static inline void emit_multiply(struct instruction *out, unsigned to, unsigned one, unsigned other)
{
    emit(out, EFFECT_MULTIPLY, to, one, other, 0);
}

/* For the many encodings in which condition 0 is equality, and 1 its opposite. */
static inline enum condition condition_of(unsigned code)
{
    return code == 0 ? WHEN_ZERO : code == 1 ? WHEN_NONZERO : WHEN_UNKNOWN;
}
