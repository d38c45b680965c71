/* An x86 instruction as Zydis has decoded it. */
#pragma once

#include "lib/arch/instruction.h"

/* Only a big-endian host may do without it: see availability.h. */
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ || __has_include(<Zydis/Zydis.h>)
#define HAS_ZYDIS

#include <Zydis/Zydis.h>

struct x86_mode {
    ZydisMachineMode machine;
    ZydisStackWidth stack;
    uint8_t word_size;
    uint8_t numbers[16]; /* DWARF's, in the order of the encoding */
};

extern const struct x86_mode x86_long_mode, x86_legacy_mode;

struct x86 {
    const struct x86_mode *mode;
    uint64_t next;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    struct instruction *out;
};

/* Sets all but `out`. False if the bytes are missing or invalid. */
bool x86_read(struct x86 *x86, const struct x86_mode *mode, const struct code_reader *code,
              uint64_t address);

/* Of the general register that this is all or part of; else REGISTER_NONE. */
static inline unsigned x86_number(const struct x86 *x86, ZydisRegister reg)
{
    unsigned index =
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) - ZYDIS_REGISTER_RAX;
    return index < 16 ? x86->mode->numbers[index] : REGISTER_NONE;
}

#endif
