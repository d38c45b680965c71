/* Most operations of z/Architecture come with a register, a constant or memory as their second
 * operand. So one table says what each opcode does, and its format says where that operand is. */
#pragma once

#include <stdint.h>

enum operation {
    MOVE, /* to the first register */
    TEST, /* the same, and compares it with zero */
    ADD,
    SUBTRACT,
    MULTIPLY,
    COMPARE,
    DIVIDE,
    SELECT,
    STORE,
    READ,
    WRITE,
    UPDATE,
};

/* NARROW operations leave the high half of the first register alone. */
enum { SIGNED = 1, NARROW = 2 };

struct opcode {
    uint16_t code;
    uint8_t operation, size, flags; /* the size is the second operand's; 0 if it varies */
};

/* NULL if it is not listed. */
const struct opcode *s390x_opcode(unsigned code);
