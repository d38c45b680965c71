/* Gathers a value's bits from the registers, memory and expressions that hold its pieces. */
#pragma once

#include "lib/values/value.h"

/* Of a PIECE_MEMORY. */
enum missing piece_address(struct value_frame *frame, const struct location *location,
                           const struct location_piece *piece, uint64_t *address);

/* Copies the value's first `count` bits to bit `to` of `bytes`. Bits are counted in memory order.
 */
enum missing value_read_bits(const struct typed_value *value, uint8_t *bytes, uint64_t to,
                             uint64_t count);

/* Is it a pointer that was optimised away, though what it pointed to is known? */
bool value_is_implicit_pointer(const struct typed_value *value, struct location_piece *piece);
