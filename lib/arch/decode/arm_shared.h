/* What the A32 and Thumb instruction sets have in common. */
#pragma once

#include "lib/arch/instruction.h"

enum { ARM_FP = 11, ARM_SP = 13, ARM_LR, ARM_PC };

struct arm_addressing {
    unsigned base;
    int64_t offset;
    bool before, write_back; /* the P and W bits */
};

/* A value that goes to the pc goes to the scratch register, and makes the instruction a jump. */
unsigned arm_destination(struct instruction *out, unsigned number);
void arm_branch_exchange(struct instruction *out, unsigned through);
/* `pc` is what the instruction reads the pc as. */
void arm_set(struct instruction *out, unsigned to, unsigned from, int64_t amount, uint64_t pc);
void arm_move_half(struct instruction *out, unsigned to, bool top, uint32_t value);
void arm_load_literal(const struct code_reader *code, struct instruction *out, unsigned to,
                      uint64_t address);

/* With a count of 0, only the base matters. */
void arm_transfer(struct instruction *out, bool load, const uint8_t *registers, unsigned count,
                  struct arm_addressing addressing);
/* ldm and stm, whose bits 24 to 0 are the same in both sets. */
void arm_transfer_multiple(struct instruction *out, uint32_t word);
/* Floating-point and system registers: bits 27 to 0 are the same in both sets. */
void arm_coprocessor(struct instruction *out, uint32_t word);

/* What Thumb's loads of literals and adr count from. */
uint64_t thumb_aligned_pc(uint64_t address);
uint32_t thumb_expand_immediate(uint32_t twelve_bits);

static inline uint32_t thumb_immediate_field(uint32_t word)
{
    return bits(word, 26, 26) << 11 | bits(word, 14, 12) << 8 | bits(word, 7, 0);
}

/* Of a Thumb-2 load or store with an offset of eight bits. */
static inline struct arm_addressing thumb_short_offset(uint32_t word)
{
    return (struct arm_addressing){bits(word, 19, 16),
                                   (int64_t)bits(word, 7, 0) * (bits(word, 9, 9) ? 1 : -1),
                                   bits(word, 10, 10), bits(word, 8, 8)};
}

instruction_decoder decode_thumb;
