/* Floating-point numbers in each format, as text. */
#include "lib/values/floats.h"
#include "lib/dwarf/typed_number.h"
#include "tests/support/unit.h"

#include <stdlib.h>

static const char *text_of(enum float_format format, uint64_t high, uint64_t low,
                           struct byte_format order)
{
    static char text[MAX_FLOAT_TEXT];
    uint8_t bytes[16];

    number_to_bytes((struct typed_number){low, high, {(uint8_t)float_format_size(format)}}, bytes,
                    order);
    float_to_text(format, bytes, order, text);
    return text;
}

static void each_format(void **state)
{
    static const struct {
        enum float_format format;
        uint64_t high, low;
        const char *text;
    } cases[] = {
        {FLOAT_HALF, 0, 0x3555, "0.3333"},
        {FLOAT_BRAIN, 0, 0xc0a0, "-5"},
        {FLOAT_SINGLE, 0, 0x7f7fffff, "3.4028235e+38"},
        {FLOAT_SINGLE, 0, 0xff800000, "-inf"},
        {FLOAT_DOUBLE, 0, 1, "5e-324"},
        {FLOAT_DOUBLE, 0, 1ull << 63, "-0"},
        {FLOAT_DOUBLE, 0, 0x3f1a36e2eb1c432d, "0.0001"},
        {FLOAT_DOUBLE, 0, 0x44b52d02c7e14af6, "1e+23"},
        {FLOAT_DOUBLE, 0, 0xfff8000000000000, "nan"},
        {FLOAT_X87, 0x3ffb, 0xcccccccccccccccd, "0.1"},
        {FLOAT_X87, 0x7fff, 1ull << 63, "inf"},
        {FLOAT_X87, 0, 1, "4e-4951"},
        {FLOAT_QUAD, 0x3ffb999999999999, 0x999999999999999a, "0.1"},
        {FLOAT_QUAD, 0, 1, "6e-4966"},
        {FLOAT_QUAD, 0x7ffeffffffffffff, UINT64_MAX, "1.189731495357231765085759326628007e+4932"},
    };

    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (int big_endian = 0; big_endian < 2; big_endian++)
            assert_string_equal(text_of(cases[i].format, cases[i].high, cases[i].low,
                                        (struct byte_format){8, big_endian}),
                                cases[i].text);
    assert_string_equal(
        text_of(FLOAT_DOUBLE_PAIR, 0xbc5999999999999a, 0x3fb999999999999a, LITTLE_64), "0.1");
}

union double_bits {
    uint64_t bits;
    double real;
};

/* The C library is the oracle: the text reads back, and rounding agrees with the processor's. */
static void random_doubles(void **state)
{
    uint64_t bits = 1;

    (void)state;
    for (int i = 0; i < 5000; i++) {
        bits = bits * 6364136223846793005 + 1442695040888963407;
        /* Every other one is about within a float's range. */
        union double_bits number = {i % 2 ? bits : (bits >> 4) + 0x3600000000000000};
        union {
            float real;
            uint32_t bits;
        } narrow = {(float)number.real};
        uint8_t wide[8], rounded[4];
        if (number.real != number.real)
            continue;
        union double_bits read = {
            .real = strtod(text_of(FLOAT_DOUBLE, 0, number.bits, LITTLE_64), NULL)};
        assert_int_equal(read.bits, number.bits);
        bytes_encode(wide, sizeof wide, LITTLE_64, number.bits);
        assert_true(float_narrow(FLOAT_DOUBLE, wide, LITTLE_64, rounded, sizeof rounded));
        assert_int_equal(bytes_decode(rounded, sizeof rounded, LITTLE_64), narrow.bits);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format),
        cmocka_unit_test(random_doubles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
