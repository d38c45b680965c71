/* The shortest decimal digits that tell a binary floating-point number from its neighbours. The C
 * library can print only the host's own formats. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_DECIMAL_DIGITS = 40 };

/* A mantissa that is not 0, times two to the exponent. Its neighbours are one apart in that. */
struct binary_number {
    uint64_t low, high;
    int exponent;         /* within that of IEEE's 128-bit format */
    bool is_power_of_two; /* so the neighbour below is only half as far */
};

/* Returns how many digits the decimal point comes after; less than 0 for a small number. */
int shortest_decimal(struct binary_number number, char digits[MAX_DECIMAL_DIGITS + 1]);
