#include "lib/values/floats.h"

#include "lib/dwarf/typed_number.h"
#include "lib/values/decimal.h"

#include <stdio.h>
#include <sys/param.h>

static const struct float_layout {
    uint8_t size, exponent_bits;
    uint8_t precision; /* with the leading bit, which only x87 stores */
} layouts[] = {
    [FLOAT_HALF] = {2, 5, 11},    [FLOAT_BRAIN] = {2, 8, 8},  [FLOAT_SINGLE] = {4, 8, 24},
    [FLOAT_DOUBLE] = {8, 11, 53}, [FLOAT_X87] = {10, 15, 64}, [FLOAT_QUAD] = {16, 15, 113},
    [FLOAT_DOUBLE_PAIR] = {16},
};

/* The mantissa, as an integer, times two to the exponent. */
struct unpacked {
    enum { FINITE, INFINITE, NOT_A_NUMBER } kind;
    bool is_negative;
    struct binary_number number;
};

size_t float_format_size(enum float_format format)
{
    return layouts[format].size;
}

static struct unpacked unpack(enum float_format format, const uint8_t *bytes,
                              struct byte_format order)
{
    struct float_layout layout = layouts[format];
    struct typed_number bits = number_from_bytes((struct number_type){layout.size}, bytes, order);
    unsigned stored = layout.precision - (format != FLOAT_X87),
             highest = (1u << layout.exponent_bits) - 1;
    uint64_t *top = stored < 64 ? &bits.low : &bits.high;
    unsigned exponent = (unsigned)(*top >> stored % 64) & highest;
    struct unpacked result = {.is_negative = *top >> (stored % 64 + layout.exponent_bits) & 1};

    *top &= (1ull << stored % 64) - 1;
    bool has_fraction = bits.high || (format == FLOAT_X87 ? bits.low << 1 : bits.low);
    if (exponent == highest)
        result.kind = has_fraction ? NOT_A_NUMBER : INFINITE;
    if (exponent && format != FLOAT_X87)
        *top |= 1ull << stored % 64;
    result.number = (struct binary_number){
        bits.low, bits.high, (int)MAX(exponent, 1) - (int)highest / 2 - (layout.precision - 1),
        .is_power_of_two = !has_fraction && exponent > 1};
    return result;
}

/* POWER's long double is the sum of two doubles. It counts as having 106 bits. */
static struct unpacked unpack_pair(const uint8_t *bytes, struct byte_format order)
{
    enum { EXTRA_BITS = 53 };
    struct unpacked sum = unpack(FLOAT_DOUBLE, bytes, order),
                    small = unpack(FLOAT_DOUBLE, bytes + 8, order);
    struct binary_number *number = &sum.number;
    int shift = number->exponent - EXTRA_BITS - small.number.exponent;

    if (sum.kind != FINITE || !number->low)
        return sum;
    *number = (struct binary_number){number->low << EXTRA_BITS, number->low >> (64 - EXTRA_BITS),
                                     number->exponent - EXTRA_BITS};
    uint64_t before = number->low, addend = shift > 63 || shift < -10 ? 0
                                            : shift > 0
                                                ? ((small.number.low >> (shift - 1)) + 1) / 2
                                                : small.number.low << -shift;
    if (small.is_negative == sum.is_negative)
        number->high += (number->low += addend) < before;
    else
        number->high -= (number->low -= addend) > before;
    return sum;
}

void float_to_text(enum float_format format, const uint8_t *bytes, struct byte_format order,
                   char text[MAX_FLOAT_TEXT])
{
    enum { MOST_LEADING_ZEROS = 4, MOST_PLAIN_DIGITS = 16 };
    struct unpacked value =
        format == FLOAT_DOUBLE_PAIR ? unpack_pair(bytes, order) : unpack(format, bytes, order);
    char digits[MAX_DECIMAL_DIGITS + 1];

    if (value.is_negative && value.kind != NOT_A_NUMBER)
        *text++ = '-';
    if (value.kind != FINITE || !(value.number.low | value.number.high)) {
        stpcpy(text, value.kind == FINITE ? "0" : value.kind == INFINITE ? "inf" : "nan");
        return;
    }
    int point = shortest_decimal(value.number, digits), count = (int)strlen(digits);
    size_t room = MAX_FLOAT_TEXT - 1;
    if (point <= -MOST_LEADING_ZEROS || point > MOST_PLAIN_DIGITS)
        snprintf(text, room, "%c%s%se%+03d", *digits, count > 1 ? "." : "", digits + 1, point - 1);
    else if (point <= 0)
        snprintf(text, room, "0.%.*s%s", -point, "0000", digits);
    else if (point >= count)
        snprintf(text, room, "%s%.*s", digits, point - count, "0000000000000000");
    else
        snprintf(text, room, "%.*s.%s", point, digits, digits + point);
}

bool float_narrow(enum float_format format, const uint8_t *bytes, struct byte_format order,
                  uint8_t *narrow, size_t size)
{
    if (size != 4 && size != 8)
        return false;
    struct float_layout layout = layouts[size == 4 ? FLOAT_SINGLE : FLOAT_DOUBLE];
    struct unpacked value = unpack(format, bytes, order);
    unsigned stored = layout.precision - 1u;
    uint64_t highest = (1u << layout.exponent_bits) - 1, mantissa = value.number.low, bits = 0;

    if (value.kind == FINITE && mantissa) {
        int zeros = __builtin_clzll(mantissa);
        int exponent = value.number.exponent + 63 - zeros + (int)highest / 2;
        int dropped = 64 - layout.precision + MAX(1 - exponent, 0);
        mantissa <<= zeros;
        if (dropped <= 64) {
            uint64_t kept = mantissa >> (dropped - 1) >> 1, rest = mantissa << (64 - dropped);
            /* The leading bit, and a carry from rounding to even, add to the exponent. */
            bits = ((uint64_t)(MIN(MAX(exponent, 1), (int)highest) - 1) << stored) + kept +
                   (rest > 1ull << 63 || (rest == 1ull << 63 && kept & 1));
        }
    }
    if (value.kind != FINITE || bits > highest << stored)
        bits = highest << stored | (uint64_t)(value.kind == NOT_A_NUMBER) << (stored - 1);
    bytes_encode(narrow, size, order, bits | (uint64_t)value.is_negative << (8 * size - 1));
    return true;
}
