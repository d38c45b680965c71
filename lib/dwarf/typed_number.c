#include "lib/dwarf/typed_number.h"

#include <dwarf.h>

struct typed_number number_from_word(struct number_type type, uint64_t word)
{
    return (struct typed_number){type.size < 8 ? word & ((1ull << 8 * type.size) - 1) : word,
                                 .type = type};
}

struct typed_number number_from_bytes(struct number_type type, const uint8_t *bytes,
                                      struct byte_format format)
{
    struct typed_number number = {.type = type};

    for (size_t i = 0; i < type.size; i++)
        *(i < 8 ? &number.low : &number.high) |=
            (uint64_t)bytes[format.big_endian ? type.size - 1 - i : i] << 8 * (i % 8);
    return number;
}

void number_to_bytes(struct typed_number number, uint8_t *bytes, struct byte_format format)
{
    for (size_t i = 0; i < number.type.size; i++)
        bytes[format.big_endian ? number.type.size - 1 - i : i] =
            (uint8_t)((i < 8 ? number.low : number.high) >> 8 * (i % 8));
}

static int64_t as_signed(struct typed_number number)
{
    return sign_extend(number.low, number.type.size < 8 ? 8u * number.type.size : 64);
}

static bool is_host_float(struct number_type type)
{
    return type.kind == NUMBER_FLOAT && (type.size == sizeof(float) || type.size == sizeof(double));
}

union float_bits {
    float narrow;
    uint32_t narrow_bits;
    double wide;
    uint64_t wide_bits;
};

static double as_double(struct typed_number number)
{
    if (number.type.size == sizeof(float))
        return (union float_bits){.narrow_bits = (uint32_t)number.low}.narrow;
    return (union float_bits){.wide_bits = number.low}.wide;
}

static struct typed_number from_double(struct number_type type, double value)
{
    return number_from_word(type, type.size == sizeof(float)
                                      ? (union float_bits){.narrow = (float)value}.narrow_bits
                                      : (union float_bits){.wide = value}.wide_bits);
}

bool number_apply_unary(unsigned operation, struct typed_number *number)
{
    uint64_t bits = number->low, sign = 1ull << (8u * number->type.size - 1) % 64;

    if (number->type.size > 8)
        return false;
    if (operation == DW_OP_not)
        bits = ~bits;
    else if (number->type.kind == NUMBER_FLOAT)
        bits = operation == DW_OP_neg ? bits ^ sign : bits & ~sign;
    else if (operation == DW_OP_neg || (bits & sign && number->type.kind != NUMBER_UNSIGNED))
        bits = -bits;
    *number = number_from_word(number->type, bits);
    return true;
}

static bool compare(unsigned operation, struct typed_number a, struct typed_number b)
{
    bool is_float = a.type.kind == NUMBER_FLOAT, is_unsigned = a.type.kind == NUMBER_UNSIGNED;
    bool equal = is_float ? as_double(a) == as_double(b) : a.low == b.low;

    if (operation == DW_OP_eq || operation == DW_OP_ne)
        return equal == (operation == DW_OP_eq);
    if (operation == DW_OP_gt || operation == DW_OP_ge)
        return compare(operation == DW_OP_gt ? DW_OP_lt : DW_OP_le, b, a);
    return (operation == DW_OP_le && equal) || (is_float      ? as_double(a) < as_double(b)
                                                : is_unsigned ? a.low < b.low
                                                              : as_signed(a) < as_signed(b));
}

static bool combine_floats(unsigned operation, double a, double b, double *result)
{
    /* clang-format off */
    switch (operation) {
    case DW_OP_plus: *result = a + b; return true;
    case DW_OP_minus: *result = a - b; return true;
    case DW_OP_mul: *result = a * b; return true;
    case DW_OP_div: *result = a / b; return true;
    default: return false;
    }
    /* clang-format on */
}

/* DWARF divides generic numbers as signed, but takes their remainder as unsigned. */
static uint64_t divide(unsigned operation, struct typed_number a, struct typed_number b)
{
    if (operation == DW_OP_mod)
        return a.type.kind != NUMBER_SIGNED ? a.low % b.low
               : as_signed(b) == -1         ? 0
                                            : (uint64_t)(as_signed(a) % as_signed(b));
    return a.type.kind == NUMBER_UNSIGNED ? a.low / b.low
           : as_signed(b) == -1           ? -a.low
                                          : (uint64_t)(as_signed(a) / as_signed(b));
}

static bool combine_integers(unsigned operation, struct typed_number left,
                             struct typed_number right, uint64_t *result)
{
    uint64_t a = left.low, b = right.low;

    /* clang-format off */
    switch (operation) {
    case DW_OP_and: *result = a & b; return true;
    case DW_OP_or: *result = a | b; return true;
    case DW_OP_xor: *result = a ^ b; return true;
    case DW_OP_plus: *result = a + b; return true;
    case DW_OP_minus: *result = a - b; return true;
    case DW_OP_mul: *result = a * b; return true;
    case DW_OP_shl: *result = b < 64 ? a << b : 0; return true;
    case DW_OP_shr: *result = b < 64 ? a >> b : 0; return true;
    case DW_OP_shra: *result = (uint64_t)(as_signed(left) >> (b < 64 ? b : 63)); return true;
    case DW_OP_div: case DW_OP_mod: *result = b ? divide(operation, left, right) : 0; return b;
    default: return false;
    }
    /* clang-format on */
}

bool number_apply_binary(unsigned operation, struct typed_number *left, struct typed_number right,
                         struct number_type generic)
{
    bool is_float = left->type.kind == NUMBER_FLOAT;
    uint64_t word;
    double real;

    if (left->type.size > 8 || right.type.size > 8 ||
        is_float != (right.type.kind == NUMBER_FLOAT) ||
        (is_float && !(is_host_float(left->type) && is_host_float(right.type))))
        return false;
    if (operation >= DW_OP_eq && operation <= DW_OP_ne)
        *left = number_from_word(generic, compare(operation, *left, right));
    else if (is_float && combine_floats(operation, as_double(*left), as_double(right), &real))
        *left = from_double(left->type, real);
    else if (!is_float && combine_integers(operation, *left, right, &word))
        *left = number_from_word(left->type, word);
    else
        return false;
    return true;
}

static bool convert_float(struct typed_number *number, struct number_type type)
{
    double real = as_double(*number);

    if (is_host_float(type))
        *number = from_double(type, real);
    else if (type.kind != NUMBER_FLOAT && type.size <= 8 && real >= -0x1p63 && real < 0x1p64)
        *number = number_from_word(type, real < 0 ? (uint64_t)(int64_t)real : (uint64_t)real);
    else
        return false;
    return true;
}

bool number_convert(struct typed_number *number, struct number_type type)
{
    struct typed_number old = *number;
    bool is_signed = old.type.kind == NUMBER_SIGNED;

    if (old.type.kind == NUMBER_FLOAT)
        return is_host_float(old.type) && convert_float(number, type);
    if (type.kind == NUMBER_FLOAT) {
        *number = from_double(type, is_signed ? (double)as_signed(old) : (double)old.low);
        return is_host_float(type) && old.type.size <= 8;
    }
    *number = number_from_word(type, is_signed ? (uint64_t)as_signed(old) : old.low);
    if (type.size > 8)
        number->high = old.type.size > 8 ? old.high : -(uint64_t)(is_signed && as_signed(old) < 0);
    return true;
}
