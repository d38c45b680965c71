#include "lib/arch/decode/detail/s390x_opcodes.h"

#include "lib/base/array.h"

/* clang-format off */
static const struct opcode opcodes[] = {
    /* RR, RRE and RRF */
    {0x12, TEST, 4, NARROW}, {0x18, MOVE, 4, NARROW}, {0x19, COMPARE, 4, NARROW},
    {0x15, COMPARE, 4, NARROW}, {0x1a, ADD, 4, NARROW}, {0x1b, SUBTRACT, 4, NARROW},
    {0x1d, DIVIDE, 4}, {0xb902, TEST, 8}, {0xb906, MOVE, 1, SIGNED}, {0xb907, MOVE, 2, SIGNED},
    {0xb90c, MULTIPLY, 8}, {0xb90d, DIVIDE, 8}, {0xb912, TEST, 4, SIGNED},
    {0xb914, MOVE, 4, SIGNED}, {0xb916, MOVE, 4}, {0xb918, ADD, 4, SIGNED}, {0xb91a, ADD, 4},
    {0xb91d, DIVIDE, 4}, {0xb920, COMPARE, 8}, {0xb921, COMPARE, 8}, {0xb984, MOVE, 1},
    {0xb985, MOVE, 2}, {0xb987, DIVIDE, 8}, {0xb997, DIVIDE, 4}, {0xb9e2, SELECT, 8},
    {0xb9f2, SELECT, 4, NARROW}, {0xb90a, ADD, 8}, {0xb90b, SUBTRACT, 8},
    /* RI and RIL */
    {0xa78, MOVE, 4, NARROW}, {0xa7a, ADD, 4, NARROW}, {0xa7d, MULTIPLY, 8},
    {0xa7e, COMPARE, 4, NARROW}, {0xa7f, COMPARE, 8}, {0xc09, MOVE, 4, NARROW}, {0xc0f, MOVE, 4},
    {0xc20, MULTIPLY, 8}, {0xc2c, COMPARE, 8}, {0xc2d, COMPARE, 4, NARROW}, {0xc2e, COMPARE, 4},
    {0xc2f, COMPARE, 4, NARROW},
    /* RIL, with an address relative to the instruction */
    {0xc42, MOVE, 2, NARROW}, {0xc44, MOVE, 2, SIGNED}, {0xc45, MOVE, 2, SIGNED | NARROW},
    {0xc46, MOVE, 2}, {0xc47, STORE, 2}, {0xc4b, STORE, 8}, {0xc4c, MOVE, 4, SIGNED},
    {0xc4d, MOVE, 4, NARROW}, {0xc4e, MOVE, 4}, {0xc4f, STORE, 4},
    /* RX */
    {0x40, STORE, 2}, {0x42, STORE, 1}, {0x43, READ, 1}, {0x48, MOVE, 2, SIGNED | NARROW},
    {0x49, READ, 2}, {0x4a, READ, 2}, {0x4b, READ, 2}, {0x4c, READ, 2}, {0x50, STORE, 4},
    {0x54, READ, 4}, {0x55, COMPARE, 4, NARROW}, {0x56, READ, 4}, {0x57, READ, 4},
    {0x58, MOVE, 4, NARROW}, {0x59, COMPARE, 4, NARROW}, {0x5a, ADD, 4, NARROW},
    {0x5b, SUBTRACT, 4, NARROW}, {0x5c, READ, 4}, {0x5d, DIVIDE, 4}, {0x5e, READ, 4},
    {0x5f, READ, 4}, {0x60, WRITE, 8}, {0x68, READ, 8}, {0x70, WRITE, 4}, {0x71, READ, 4},
    {0x78, READ, 4},
    /* RXY */
    {0xe302, TEST, 8}, {0xe304, MOVE, 8}, {0xe308, ADD, 8}, {0xe309, SUBTRACT, 8}, {0xe30a, ADD, 8},
    {0xe30b, SUBTRACT, 8}, {0xe30c, MULTIPLY, 8}, {0xe30d, DIVIDE, 8}, {0xe30f, READ, 8},
    {0xe312, TEST, 4, NARROW}, {0xe314, MOVE, 4, SIGNED}, {0xe315, MOVE, 2, SIGNED},
    {0xe316, MOVE, 4}, {0xe317, READ, 4}, {0xe318, ADD, 4, SIGNED}, {0xe319, SUBTRACT, 4, SIGNED},
    {0xe31a, ADD, 4}, {0xe31b, SUBTRACT, 4}, {0xe31c, READ, 4}, {0xe31d, DIVIDE, 4},
    {0xe31e, READ, 4}, {0xe31f, READ, 2}, {0xe320, COMPARE, 8}, {0xe321, COMPARE, 8},
    {0xe324, STORE, 8}, {0xe32f, WRITE, 8}, {0xe330, READ, 4}, {0xe331, READ, 4},
    {0xe332, TEST, 4, SIGNED}, {0xe334, READ, 2}, {0xe338, READ, 2}, {0xe339, READ, 2},
    {0xe33c, READ, 2}, {0xe33e, WRITE, 4}, {0xe33f, WRITE, 2}, {0xe350, STORE, 4},
    {0xe351, READ, 4}, {0xe353, READ, 4}, {0xe354, READ, 4}, {0xe355, READ, 4}, {0xe356, READ, 4},
    {0xe357, READ, 4}, {0xe358, MOVE, 4, NARROW}, {0xe359, READ, 4}, {0xe35a, READ, 4},
    {0xe35b, READ, 4}, {0xe35e, READ, 4}, {0xe35f, READ, 4}, {0xe370, STORE, 2}, {0xe372, STORE, 1},
    {0xe373, READ, 1}, {0xe376, MOVE, 1, SIGNED | NARROW}, {0xe377, MOVE, 1, SIGNED},
    {0xe378, MOVE, 2, SIGNED | NARROW}, {0xe379, READ, 2}, {0xe37a, READ, 2}, {0xe37b, READ, 2},
    {0xe380, READ, 8}, {0xe381, READ, 8}, {0xe382, READ, 8}, {0xe383, MULTIPLY, 8},
    {0xe386, READ, 8}, {0xe387, DIVIDE, 8}, {0xe388, READ, 8}, {0xe389, READ, 8},
    {0xe38e, WRITE, 16}, {0xe38f, READ, 16}, {0xe390, MOVE, 1}, {0xe391, MOVE, 2},
    {0xe394, MOVE, 1, NARROW}, {0xe395, MOVE, 2, NARROW}, {0xe397, DIVIDE, 4}, {0xe3ca, READ, 4},
    {0xe3cb, WRITE, 4},
    /* RXE and RXY, for floating-point registers */
    {0xed04, READ, 4}, {0xed09, READ, 4}, {0xed0a, READ, 4}, {0xed0b, READ, 4}, {0xed0d, READ, 4},
    {0xed0e, READ, 4}, {0xed17, READ, 4}, {0xed19, READ, 8}, {0xed1a, READ, 8}, {0xed1b, READ, 8},
    {0xed1c, READ, 8}, {0xed1d, READ, 8}, {0xed1e, READ, 8}, {0xed1f, READ, 8}, {0xed24, READ, 4},
    {0xed64, READ, 4}, {0xed65, READ, 8}, {0xed66, WRITE, 4}, {0xed67, WRITE, 8},
    /* VRX and VRS */
    {0xe700, READ, 1}, {0xe701, READ, 2}, {0xe702, READ, 8}, {0xe703, READ, 4}, {0xe704, READ, 0},
    {0xe705, READ, 0}, {0xe706, READ, 16}, {0xe707, READ, 0}, {0xe708, WRITE, 1},
    {0xe709, WRITE, 2}, {0xe70a, WRITE, 8}, {0xe70b, WRITE, 4}, {0xe70e, WRITE, 16},
    {0xe736, READ, 0}, {0xe737, READ, 0}, {0xe73e, WRITE, 0}, {0xe73f, WRITE, 0},
    /* SI, SIL and RS */
    {0x90, WRITE, 0}, {0x91, READ, 1}, {0x92, WRITE, 1}, {0x94, UPDATE, 1}, {0x95, READ, 1},
    {0x96, UPDATE, 1}, {0x97, UPDATE, 1}, {0xba, UPDATE, 4}, {0xbd, READ, 0}, {0xbe, WRITE, 0},
    {0xbf, READ, 0}, {0xe544, WRITE, 2}, {0xe548, WRITE, 8}, {0xe54c, WRITE, 4}, {0xe554, READ, 2},
    {0xe555, READ, 2}, {0xe558, READ, 8}, {0xe559, READ, 8}, {0xe55c, READ, 4}, {0xe55d, READ, 4},
    /* SIY and RSY */
    {0xeb14, UPDATE, 4}, {0xeb30, UPDATE, 8}, {0xeb3e, UPDATE, 16}, {0xeb51, READ, 1},
    {0xeb52, WRITE, 1}, {0xeb54, UPDATE, 1}, {0xeb55, READ, 1}, {0xeb56, UPDATE, 1},
    {0xeb57, UPDATE, 1}, {0xeb6a, UPDATE, 4}, {0xeb6e, UPDATE, 4}, {0xeb7a, UPDATE, 8},
    {0xeb7e, UPDATE, 8}, {0xeb81, READ, 0}, {0xebe2, READ, 8}, {0xebe3, WRITE, 8},
    {0xebe4, UPDATE, 8}, {0xebe6, UPDATE, 8}, {0xebe7, UPDATE, 8}, {0xebe8, UPDATE, 8},
    {0xebea, UPDATE, 8}, {0xebf2, READ, 4}, {0xebf3, WRITE, 4}, {0xebf4, UPDATE, 4},
    {0xebf6, UPDATE, 4}, {0xebf7, UPDATE, 4}, {0xebf8, UPDATE, 4}, {0xebfa, UPDATE, 4},
};
/* clang-format on */

const struct opcode *s390x_opcode(unsigned code)
{
    for (size_t i = 0; i < LENGTH(opcodes); i++)
        if (opcodes[i].code == code)
            return &opcodes[i];
    return NULL;
}
