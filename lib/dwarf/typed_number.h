/* An entry on the stack of a DWARF expression, and arithmetic on those. */
#pragma once

#include "notes/bytes.h"

struct number_type {
    uint8_t size; /* in bytes, up to 16 */
    /* A GENERIC one is as wide as an address, and has a sign only where an operation needs one. */
    enum __attribute__((packed)) {
        NUMBER_GENERIC,
        NUMBER_UNSIGNED,
        NUMBER_SIGNED,
        NUMBER_FLOAT
    } kind;
};

/* Bits beyond its size are zero. */
struct typed_number {
    uint64_t low, high;
    struct number_type type;
};

struct typed_number number_from_word(struct number_type type, uint64_t word);
struct typed_number number_from_bytes(struct number_type type, const uint8_t *bytes,
                                      struct byte_format format);
/* Writes as many bytes as its type has. */
void number_to_bytes(struct typed_number number, uint8_t *bytes, struct byte_format format);

/* These take a DW_OP_*, and return false where there is no answer. Numbers wider than 8 bytes are
 * only carried and converted. */
bool number_apply_unary(unsigned operation, struct typed_number *number);
bool number_apply_binary(unsigned operation, struct typed_number *left, struct typed_number right,
                         struct number_type generic);
bool number_convert(struct typed_number *number, struct number_type type);
