/* The fields of a z/Architecture instruction, which is held as 48 bits, left-aligned. */
#pragma once

#include "lib/arch/instruction.h"

/* Returns the instruction's size; 0 if its bytes are missing. */
unsigned s390x_fetch(const struct code_reader *code, uint64_t address, uint64_t *word);

/* The nth four bits from the left. */
static inline unsigned nibble(uint64_t word, unsigned n)
{
    return bits(word, 47 - 4 * n, 44 - 4 * n);
}

static inline int64_t long_displacement(uint64_t word)
{
    return signed_bits(word, 15, 8) * 0x1000 + bits(word, 27, 16);
}

static inline uint64_t relative_target(uint64_t word, uint64_t address, unsigned low_bit)
{
    return address + (uint64_t)signed_bits(word, 31, low_bit) * 2;
}
