/* Steele and White's method, in exact arithmetic: digits are made until what is left of the number
 * lies within half the gap to a neighbour. */
#include "lib/values/decimal.h"

#include <stddef.h>
#include <string.h>

enum { MAX_LIMBS = 17000 / 32 };

struct natural {
    size_t count;
    uint32_t limbs[MAX_LIMBS]; /* least significant first, with no zeros on top */
};

static void multiply(struct natural *number, uint32_t factor)
{
    uint64_t carry = 0;

    for (size_t i = 0; i < number->count; i++, carry >>= 32)
        number->limbs[i] = (uint32_t)(carry += (uint64_t)number->limbs[i] * factor);
    if (carry && number->count < MAX_LIMBS)
        number->limbs[number->count++] = (uint32_t)carry;
}

static void trim(struct natural *number)
{
    while (number->count && !number->limbs[number->count - 1])
        number->count--;
}

/* Sets it to a 128-bit number, times powers of two and of ten. */
static void assign(struct natural *number, uint64_t low, uint64_t high, int twos, int tens)
{
    uint32_t limbs[] = {(uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high,
                        (uint32_t)(high >> 32)};

    number->count = (size_t)twos / 32 + 4;
    memset(number->limbs, 0, (size_t)twos / 32 * sizeof *limbs);
    memcpy(number->limbs + twos / 32, limbs, sizeof limbs);
    trim(number);
    multiply(number, 1u << twos % 32);
    for (; tens > 0; tens -= tens >= 9 ? 9 : 1)
        multiply(number, tens >= 9 ? 1000000000 : 10);
}

static uint32_t limb(const struct natural *number, size_t index)
{
    return index < number->count ? number->limbs[index] : 0;
}

static int compare(const struct natural *a, const struct natural *b)
{
    size_t i = a->count > b->count ? a->count : b->count;

    while (i && limb(a, i - 1) == limb(b, i - 1))
        i--;
    return !i ? 0 : limb(a, i - 1) > limb(b, i - 1) ? 1 : -1;
}

/* The sign of a + b - c. */
static int compare_sum(const struct natural *a, const struct natural *b, const struct natural *c)
{
    int64_t carry = 0;
    uint32_t any = 0;

    for (size_t i = 0; i < a->count || i < c->count || i < b->count; i++, carry >>= 32)
        any |= (uint32_t)(carry += (int64_t)limb(a, i) + limb(b, i) - limb(c, i));
    return carry < 0 ? -1 : carry || any;
}

static void subtract(struct natural *number, const struct natural *other)
{
    int64_t carry = 0;

    for (size_t i = 0; i < number->count; i++, carry >>= 32)
        number->limbs[i] = (uint32_t)(carry += (int64_t)number->limbs[i] - limb(other, i));
    trim(number);
}

int shortest_decimal(struct binary_number number, char digits[MAX_DECIMAL_DIGITS + 1])
{
    int width = number.high ? 128 - __builtin_clzll(number.high) : 64 - __builtin_clzll(number.low);
    /* A little too small, so that the loop below has only to raise it. */
    int point = (width + number.exponent - 1) * 30103 / 100000 - 1;
    int twos = number.exponent > 0 ? number.exponent : 0, tens = point < 0 ? -point : 0;
    /* A decimal that is exactly half way reads back as the even mantissa. */
    int slack = !(number.low & 1), count = 0;
    struct natural rest, unit, above, below;

    assign(&rest, number.low, number.high, twos + 2, tens);
    assign(&unit, 1, 0, twos - number.exponent + 2, point);
    assign(&above, 1, 0, twos + 1, tens);
    assign(&below, 1, 0, twos + !number.is_power_of_two, tens);
    for (; compare_sum(&rest, &above, &unit) + slack > 0; point++)
        multiply(&unit, 10);

    for (bool is_done = false; !is_done && count < MAX_DECIMAL_DIGITS;) {
        int digit = 0;
        multiply(&rest, 10);
        multiply(&above, 10);
        multiply(&below, 10);
        for (; compare(&rest, &unit) >= 0; digit++)
            subtract(&rest, &unit);
        bool may_stop = compare(&rest, &below) - slack < 0;
        bool may_round_up = compare_sum(&rest, &above, &unit) + slack > 0;
        if (may_round_up && (!may_stop || compare_sum(&rest, &rest, &unit) + digit % 2 > 0))
            digit++;
        digits[count++] = (char)('0' + digit);
        is_done = may_stop || may_round_up;
    }
    digits[count] = '\0';
    return point;
}
