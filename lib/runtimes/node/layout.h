/* What differs between versions of V8. Offsets are in bytes, from an object's start. */
#pragma once

#include <stdint.h>

struct v8_layout {
    uint8_t major, minor;

    uint8_t closure_shared;
    uint8_t shared_name, shared_script;
    uint8_t scope_locals; /* of a scope info */
    uint8_t bytecode_positions, bytecode_header;
    uint8_t code_data; /* its table of positions follows */
    uint8_t code_flags, code_size;
    uint8_t baseline_kind; /* Maglev's and TurboFan's follow */
    /* Indices into deoptimisation data. The function's shared info is just before the inlinings. */
    uint8_t literals_index, inlinings_index;
    uint8_t safepoint_count;    /* in a table of safepoints */
    uint8_t first_frame_opcode; /* of a translation */
    uint8_t descriptors_header;
    uint8_t position_flag_bits; /* below each step of a table of positions */

    /* A digit for each opcode: its size, and how many of its operands a prefix widens. V8 has these
     * in Bytecodes::kBytecodeSizes, which stripping removes. */
    const char *bytecode_sizes, *wide_operands;
    /* A digit for each opcode of a translation, as from V8's TranslationOpcodeOperandCount(). */
    const char *translation_operands;
};

/* NULL for a version that has not been tested. */
const struct v8_layout *v8_layout_for(uint64_t major, uint64_t minor);
