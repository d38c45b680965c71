/* Every operation of a DWARF expression. */
#include "lib/dwarf/expression.h"
#include "tests/support/unit.h"

#include <dwarf.h>

enum { BIAS = 0x5000, LOST_REGISTER = 9, READABLE = 16 };

static bool read_register(void *context, uint64_t number, uint64_t *value)
{
    (void)context;
    *value = 1000 * number;
    return number != LOST_REGISTER;
}

static bool read_memory(void *context, uint64_t address, size_t size, uint64_t *value)
{
    (void)context;
    *value = 0x8877665544332211 & UINT64_MAX >> (64 - 8 * size);
    return address == READABLE;
}

static const struct expression_context without_cfa = {NULL, read_register, read_memory, BIAS};

#define assert_gives_in(format, expected, ...)                                                \
    do {                                                                                      \
        uint64_t result_;                                                                     \
        assert_true(expression_evaluate(BYTES(format, __VA_ARGS__), &without_cfa, &result_)); \
        assert_int_equal(result_, expected);                                                  \
    } while (0)
#define assert_gives(expected, ...) assert_gives_in(LITTLE_64, expected, __VA_ARGS__)
#define assert_fails(...) \
    assert_false(expression_evaluate(BYTES(LITTLE_64, __VA_ARGS__), &without_cfa, &(uint64_t){0}))
#define NUMBER(value) DW_OP_const1s, (uint8_t)(value)

TEST(constants)
{
    assert_gives(0, DW_OP_lit0);
    assert_gives(31, DW_OP_lit31, DW_OP_nop);
    assert_gives(0xfe, DW_OP_const1u, 0xfe);
    assert_gives(-2, DW_OP_const1s, 0xfe);
    assert_gives(0xfffe, DW_OP_const2u, 0xfe, 0xff);
    assert_gives(-2, DW_OP_const2s, 0xfe, 0xff);
    assert_gives(0xfffffffe, DW_OP_const4u, 0xfe, 0xff, 0xff, 0xff);
    assert_gives(-2, DW_OP_const4s, 0xfe, 0xff, 0xff, 0xff);
    assert_gives(0x0807060504030201, DW_OP_const8u, 1, 2, 3, 4, 5, 6, 7, 8);
    assert_gives_in(BIG_64, 0x0102030405060708, DW_OP_const8s, 1, 2, 3, 4, 5, 6, 7, 8);
    assert_gives(0x3fff, DW_OP_constu, 0xff, 0x7f);
    assert_gives(-129, DW_OP_consts, 0xff, 0x7e);
    assert_gives(BIAS + 0x201, DW_OP_addr, 1, 2, 0, 0, 0, 0, 0, 0);
}

TEST(registers_and_memory)
{
    assert_gives(31000, DW_OP_reg31);
    assert_gives(65000, DW_OP_regx, 65);
    assert_gives(6999, DW_OP_breg7, 0x7f);
    assert_gives(65008, DW_OP_bregx, 65, 8);
    assert_gives(0x8877665544332211, NUMBER(READABLE), DW_OP_deref);
    assert_gives(0x2211, NUMBER(READABLE), DW_OP_deref_size, 2);
    assert_fails(DW_OP_breg0 + LOST_REGISTER, 0);
    assert_fails(DW_OP_lit0, DW_OP_deref);
    assert_fails(NUMBER(READABLE), DW_OP_deref_size, 16);
}

TEST(the_cfa_is_pushed_first_on_request)
{
    struct expression_context context = without_cfa;
    uint64_t result;

    context.cfa = &(uint64_t){300};
    assert_false(expression_evaluate(BYTES(LITTLE_64, DW_OP_nop), &context, &result));
    context.pushed = context.cfa;
    assert_true(
        expression_evaluate(BYTES(LITTLE_64, DW_OP_call_frame_cfa, DW_OP_plus), &context, &result));
    assert_int_equal(result, 600);
    assert_fails(DW_OP_call_frame_cfa);
}

TEST(the_frame_base)
{
    struct expression_context context = without_cfa;
    uint64_t result;

    context.frame_base = &(uint64_t){300};
    assert_true(expression_evaluate(BYTES(LITTLE_64, DW_OP_fbreg, 0x7e), &context, &result));
    assert_int_equal(result, 298);
    assert_fails(DW_OP_fbreg, 0);
}

TEST(the_stack)
{
#define ONE_TWO_THREE DW_OP_lit1, DW_OP_lit2, DW_OP_lit3
    assert_gives(9, ONE_TWO_THREE, DW_OP_dup, DW_OP_mul);
    assert_gives(2, ONE_TWO_THREE, DW_OP_drop);
    assert_gives(2, ONE_TWO_THREE, DW_OP_over);
    assert_gives(1, ONE_TWO_THREE, DW_OP_pick, 2);
    assert_gives(1, ONE_TWO_THREE, DW_OP_swap, DW_OP_minus);
    assert_gives(2, ONE_TWO_THREE, DW_OP_rot);
    assert_gives(1, ONE_TWO_THREE, DW_OP_rot, DW_OP_drop);
    assert_gives(3, ONE_TWO_THREE, DW_OP_rot, DW_OP_drop, DW_OP_drop);
    assert_fails(ONE_TWO_THREE, DW_OP_pick, 3);
    assert_fails(DW_OP_lit1, DW_OP_lit2, DW_OP_rot);
    assert_fails(DW_OP_lit1, DW_OP_plus);
    assert_fails(DW_OP_nop);
}

TEST(arithmetic)
{
    assert_gives(5, NUMBER(-5), DW_OP_abs);
    assert_gives(-5, NUMBER(5), DW_OP_neg);
    assert_gives(~5, NUMBER(5), DW_OP_not);
    assert_gives(133, NUMBER(5), DW_OP_plus_uconst, 0x80, 1);
    assert_gives(8, NUMBER(12), NUMBER(10), DW_OP_and);
    assert_gives(14, NUMBER(12), NUMBER(10), DW_OP_or);
    assert_gives(6, NUMBER(12), NUMBER(10), DW_OP_xor);
    assert_gives(22, NUMBER(12), NUMBER(10), DW_OP_plus);
    assert_gives(2, NUMBER(12), NUMBER(10), DW_OP_minus);
    assert_gives(-120, NUMBER(-12), NUMBER(10), DW_OP_mul);
    assert_gives(-2, NUMBER(-12), NUMBER(5), DW_OP_div);
    assert_gives(2, NUMBER(12), NUMBER(5), DW_OP_mod);
    assert_gives(48, NUMBER(12), NUMBER(2), DW_OP_shl);
    assert_gives(15, NUMBER(-1), NUMBER(60), DW_OP_shr);
    assert_gives(-3, NUMBER(-12), NUMBER(2), DW_OP_shra);
    assert_gives(0, NUMBER(1), NUMBER(64), DW_OP_shl);
    assert_gives(-1, NUMBER(-12), NUMBER(100), DW_OP_shra);
    assert_gives(INT64_MIN, NUMBER(1), NUMBER(63), DW_OP_shl, NUMBER(-1), DW_OP_div);
    assert_fails(NUMBER(1), NUMBER(0), DW_OP_div);
    assert_fails(NUMBER(1), NUMBER(0), DW_OP_mod);
}

TEST(comparisons_are_signed)
{
    for (int a = -1; a <= 1; a++)
        for (int b = -1; b <= 1; b++) {
            assert_gives(a == b, NUMBER(a), NUMBER(b), DW_OP_eq);
            assert_gives(a != b, NUMBER(a), NUMBER(b), DW_OP_ne);
            assert_gives(a < b, NUMBER(a), NUMBER(b), DW_OP_lt);
            assert_gives(a <= b, NUMBER(a), NUMBER(b), DW_OP_le);
            assert_gives(a > b, NUMBER(a), NUMBER(b), DW_OP_gt);
            assert_gives(a >= b, NUMBER(a), NUMBER(b), DW_OP_ge);
        }
}

TEST(words_of_32_bits)
{
    assert_gives_in(LITTLE_32, 0xffffffff, DW_OP_lit0, DW_OP_lit1, DW_OP_minus);
    assert_gives_in(LITTLE_32, 1, NUMBER(-1), DW_OP_lit0, DW_OP_lt);
    assert_gives_in(LITTLE_32, 15, NUMBER(-1), NUMBER(28), DW_OP_shr);
    assert_gives_in(LITTLE_32, 0x44332211, NUMBER(READABLE), DW_OP_deref);
}

TEST(branches)
{
    assert_gives(1, DW_OP_lit1, DW_OP_skip, 1, 0, DW_OP_lit2);
    assert_gives(1, DW_OP_lit1, DW_OP_lit7, DW_OP_bra, 1, 0, DW_OP_lit2);
    assert_gives(2, DW_OP_lit1, DW_OP_lit0, DW_OP_bra, 1, 0, DW_OP_lit2);
    assert_gives(0, DW_OP_lit5, DW_OP_lit1, DW_OP_minus, DW_OP_dup, DW_OP_bra, 0xfa, 0xff);
}

TEST(damage)
{
    assert_fails(DW_OP_lit1, DW_OP_skip, 0xfd, 0xff); /* loops */
    assert_fails(DW_OP_lit1, DW_OP_skip, 0xfc, 0xff); /* fills the stack */
    assert_fails(DW_OP_lit1, DW_OP_skip, 0xf0, 0xff);
    assert_fails(DW_OP_lit1, DW_OP_skip, 1, 0);
    assert_fails(DW_OP_const4u, 1, 2);
    assert_fails(DW_OP_constu, 0x80);
    assert_fails(DW_OP_lit1, DW_OP_lit1, DW_OP_xderef);
}

enum { INT = 1, UNSIGNED_BYTE, DOUBLE, LONG };

static bool base_type(void *context, uint64_t offset, struct number_type *type)
{
    static const struct number_type types[] = {[INT] = {4, NUMBER_SIGNED},
                                               [UNSIGNED_BYTE] = {1, NUMBER_UNSIGNED},
                                               [DOUBLE] = {8, NUMBER_FLOAT},
                                               [LONG] = {8, NUMBER_SIGNED}};

    (void)context;
    *type = types[offset];
    return true;
}

#define assert_typed(expected, ...)                                                           \
    do {                                                                                      \
        struct expression_context context_ = without_cfa;                                     \
        uint64_t result_;                                                                     \
        context_.extras = &(struct expression_extras){base_type};                             \
        assert_true(expression_evaluate(BYTES(LITTLE_32, __VA_ARGS__), &context_, &result_)); \
        assert_int_equal(result_, expected);                                                  \
    } while (0)
#define AS(type, value) NUMBER(value), DW_OP_convert, INT, DW_OP_GNU_convert, type

static void typed_numbers(void **state)
{
    (void)state;
    assert_typed(-3, AS(LONG, -7), AS(LONG, 2), DW_OP_div);
    assert_typed(-1, AS(LONG, -7), AS(LONG, 2), DW_OP_mod);
    assert_typed(4, AS(UNSIGNED_BYTE, -1), AS(UNSIGNED_BYTE, 5), DW_OP_plus);
    assert_typed(1, AS(UNSIGNED_BYTE, -1), AS(UNSIGNED_BYTE, 5), DW_OP_gt);
    assert_typed(0xc00c000000000000, AS(DOUBLE, -7), AS(DOUBLE, 2), DW_OP_div);
    assert_typed(3, AS(DOUBLE, -7), AS(DOUBLE, 2), DW_OP_div, DW_OP_abs, DW_OP_convert, INT);
    assert_typed(0x4000000000000001, AS(DOUBLE, 2), DW_OP_reinterpret, LONG, AS(LONG, 1), DW_OP_or);
    assert_typed(0x8877665544332211, NUMBER(READABLE), DW_OP_deref_type, 8, LONG);
    assert_typed(0x04030201, DW_OP_const_type, INT, 4, 1, 2, 3, 4);
    assert_fails(AS(INT, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants),
        cmocka_unit_test(registers_and_memory),
        cmocka_unit_test(the_cfa_is_pushed_first_on_request),
        cmocka_unit_test(the_frame_base),
        cmocka_unit_test(the_stack),
        cmocka_unit_test(arithmetic),
        cmocka_unit_test(comparisons_are_signed),
        cmocka_unit_test(words_of_32_bits),
        cmocka_unit_test(branches),
        cmocka_unit_test(typed_numbers),
        cmocka_unit_test(damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
