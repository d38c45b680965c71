/* What A32 and Thumb have in common, in detail. `pc` is what the instruction reads the pc as. */
#pragma once

#include "lib/arch/decode/arm_shared.h"
#include "lib/arch/decode/detail/detail.h"

/* The operations that are followed, by their A32 codes. */
enum arm_operation {
    ARM_AND = 0,
    ARM_SUB = 2,
    ARM_RSB = 3,
    ARM_ADD = 4,
    ARM_CMP = 10,
    ARM_ORR = 12,
    ARM_MOV = 13,
    ARM_BIC = 14,
    ARM_OTHER_OPERATION = 16,
};

/* These return a register that holds the operand. */
unsigned arm_source(struct instruction *out, unsigned number, uint64_t pc);
unsigned arm_shifted(struct instruction *out, unsigned number, unsigned type, unsigned amount);

void arm_operate(struct instruction *out, enum arm_operation operation, unsigned to, unsigned from,
                 unsigned other);
void arm_operate_on_constant(struct instruction *out, enum arm_operation operation, unsigned to,
                             unsigned from, uint32_t value);

/* A load or store of one register, or of two if `second` is not REGISTER_NONE. With an `index`, the
 * offset is 1 to add that register and -1 to subtract it. */
struct arm_access {
    enum transfer_kind kind;
    unsigned size, first, second, index;
    struct arm_addressing addressing;
};

void arm_detail_access(struct instruction *out, struct arm_access access, uint64_t pc);

/* Floating-point, vector and system instructions, whose low 24 or 28 bits are the same in both. */
void arm_detail_coprocessor(struct instruction *out, uint32_t word, uint64_t pc);
void arm_detail_structure(struct instruction *out, uint32_t word);

instruction_detailer detail_thumb;
