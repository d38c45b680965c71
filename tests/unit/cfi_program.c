/* Every CFA opcode, in a .debug_frame of one CIE and one FDE. */
#include "lib/base/cleanup.h"
#include "lib/unwind/tables/cfi.h"
#include "tests/support/unit.h"

#include <dwarf.h>

enum { RBX = 3, RBP = 6, RSP = 7, R12 = 12, RIP = 16, XMM0 = 17 };
enum { START = 0x1000, LENGTH_OF_CODE = 0x1000000, CODE_FACTOR = 2, VERSION_AT = 8 };

struct section {
    uint8_t data[256];
    size_t size;
};

static void append(struct section *section, size_t size, uint64_t value)
{
    bytes_encode(section->data + section->size, size, LITTLE_64, value);
    section->size += size;
}

static struct section section_with(struct bytes instructions)
{
    /* clang-format off */
    struct section section = {{
        16, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 1, 0, CODE_FACTOR, 0x78 /* -8 */, RIP,
        DW_CFA_def_cfa, RSP, 8, DW_CFA_offset | RIP, 1, DW_CFA_offset | R12, 9}, 20};
    /* clang-format on */

    append(&section, 4, 20 + bytes_left(&instructions));
    append(&section, 4, 0);
    append(&section, 8, START);
    append(&section, 8, LENGTH_OF_CODE);
    while (bytes_left(&instructions))
        append(&section, 1, bytes_u8(&instructions));
    return section;
}

static enum inquest_step find_row(const uint8_t *data, size_t size, uint64_t address,
                                  struct row *row)
{
    struct cfi_table table = {bytes_over(data, size, LITTLE_64)};
    struct fde fde;
    enum inquest_step result = cfi_find_fde(&table, address, &fde);

    if (result > 0)
        result = cfi_run(&table, &fde, &arch_x86_64, address, row);
    range_index_deinit(&table.index);
    return result;
}

static enum inquest_step status_of(struct section section, uint64_t address)
{
    struct row row;
    return find_row(section.data, section.size, address, &row);
}

static struct row row_at(uint64_t offset, struct bytes instructions)
{
    static struct section section; /* expressions point into it */
    struct row row;

    section = section_with(instructions);
    assert_int_equal(find_row(section.data, section.size, START + offset, &row),
                     INQUEST_STEP_FRAME);
    return row;
}

#define CODE(...) BYTES(LITTLE_64, __VA_ARGS__)
#define ROW(...) row_at(0, CODE(__VA_ARGS__))
#define assert_rule(actual, expected_kind, expected_base, expected_offset) \
    do {                                                                   \
        struct rule rule_ = actual;                                        \
        assert_int_equal(rule_.kind, expected_kind);                       \
        assert_int_equal(rule_.base, expected_base);                       \
        assert_int_equal(rule_.offset, expected_offset);                   \
    } while (0)

TEST(cfa_rules)
{
    assert_rule(ROW(DW_CFA_nop).cfa, RULE_VALUE, RSP, 8);
    assert_rule(ROW(DW_CFA_def_cfa, RBP, 0x80, 1).cfa, RULE_VALUE, RBP, 128);
    assert_rule(ROW(DW_CFA_def_cfa_sf, RBP, 0x7e).cfa, RULE_VALUE, RBP, 16);
    assert_rule(ROW(DW_CFA_def_cfa_register, RBX).cfa, RULE_VALUE, RBX, 8);
    assert_rule(ROW(DW_CFA_def_cfa_offset, 48).cfa, RULE_VALUE, RSP, 48);
    assert_rule(ROW(DW_CFA_def_cfa_offset_sf, 0x7d).cfa, RULE_VALUE, RSP, 24);
    assert_rule(ROW(DW_CFA_def_cfa_expression, 1, DW_OP_lit0, DW_CFA_def_cfa_register, RBP).cfa,
                RULE_VALUE, RBP, 8);
}

TEST(register_rules)
{
    assert_int_equal(ROW(DW_CFA_nop).described, REGISTER_BIT(R12));
    assert_rule(ROW(DW_CFA_nop).return_address, RULE_AT, BASE_CFA, -8);
    assert_rule(ROW(DW_CFA_offset | RBX, 2).registers[RBX], RULE_AT, BASE_CFA, -16);
    assert_rule(ROW(DW_CFA_offset_extended, RBX, 0x40).registers[RBX], RULE_AT, BASE_CFA, -512);
    assert_rule(ROW(DW_CFA_offset_extended_sf, RBX, 0x40).registers[RBX], RULE_AT, BASE_CFA, 512);
    assert_rule(ROW(DW_CFA_GNU_negative_offset_extended, RBX, 2).registers[RBX], RULE_AT, BASE_CFA,
                16);
    assert_rule(ROW(DW_CFA_val_offset, RBX, 0x40).registers[RBX], RULE_VALUE, BASE_CFA, -512);
    assert_rule(ROW(DW_CFA_val_offset_sf, RBX, 0x7f).registers[RBX], RULE_VALUE, BASE_CFA, 8);
    assert_rule(ROW(DW_CFA_register, RBX, RBP).registers[RBX], RULE_VALUE, RBP, 0);
    assert_rule(ROW(DW_CFA_register, RIP, RBP).return_address, RULE_VALUE, RBP, 0);
    assert_int_equal(ROW(DW_CFA_same_value, R12).registers[R12].kind, RULE_SAME);
    assert_int_equal(ROW(DW_CFA_undefined, RIP).return_address.kind, RULE_UNDEFINED);
}

static void assert_holds_lit5_deref(struct rule rule, enum rule_kind kind)
{
    assert_int_equal(rule.kind, kind);
    assert_int_equal(rule.expression_size, 2);
    assert_memory_equal(rule.expression, CODE(DW_OP_lit5, DW_OP_deref).at, 2);
}

TEST(expressions)
{
    assert_holds_lit5_deref(ROW(DW_CFA_def_cfa_expression, 2, DW_OP_lit5, DW_OP_deref).cfa,
                            RULE_VALUE_EXPRESSION);
    assert_holds_lit5_deref(ROW(DW_CFA_expression, RBX, 2, DW_OP_lit5, DW_OP_deref).registers[RBX],
                            RULE_AT_EXPRESSION);
    assert_holds_lit5_deref(
        ROW(DW_CFA_val_expression, RBX, 2, DW_OP_lit5, DW_OP_deref).registers[RBX],
        RULE_VALUE_EXPRESSION);
}

TEST(restoring)
{
    assert_rule(ROW(DW_CFA_undefined, R12, DW_CFA_restore | R12).registers[R12], RULE_AT, BASE_CFA,
                -72);
    assert_rule(ROW(DW_CFA_undefined, RIP, DW_CFA_restore_extended, RIP).return_address, RULE_AT,
                BASE_CFA, -8);
    assert_int_equal(ROW(DW_CFA_offset | RBX, 2, DW_CFA_restore | RBX).described,
                     REGISTER_BIT(R12));

    struct row row = ROW(DW_CFA_remember_state, DW_CFA_def_cfa_offset, 16, DW_CFA_remember_state,
                         DW_CFA_def_cfa_offset, 24, DW_CFA_offset | RBX, 2, DW_CFA_restore_state);
    assert_rule(row.cfa, RULE_VALUE, RSP, 16);
    assert_int_equal(row.described, REGISTER_BIT(R12));
}

TEST(what_does_not_matter_is_skipped_whole)
{
    struct row row =
        ROW(DW_CFA_GNU_args_size, 0x80, 1, DW_CFA_AARCH64_negate_ra_state, 0x2c, 0x2b, 2, 0x80,
            0x7f, DW_CFA_offset | XMM0, 4, DW_CFA_restore | XMM0, DW_CFA_def_cfa_offset, 32);

    assert_rule(row.cfa, RULE_VALUE, RSP, 32);
    assert_rule(row.return_address, RULE_AT, BASE_CFA, -8);
    assert_int_equal(row.described, REGISTER_BIT(R12));
}

#define assert_advances(distance, ...)                                     \
    do {                                                                   \
        struct bytes code_ = CODE(__VA_ARGS__, DW_CFA_def_cfa_offset, 16); \
        assert_int_equal(row_at((distance)-1, code_).cfa.offset, 8);       \
        assert_int_equal(row_at(distance, code_).cfa.offset, 16);          \
    } while (0)

TEST(advancing)
{
    assert_advances(63 * CODE_FACTOR, DW_CFA_advance_loc | 63);
    assert_advances(0xff * CODE_FACTOR, DW_CFA_advance_loc1, 0xff);
    assert_advances(0x8001 * CODE_FACTOR, DW_CFA_advance_loc2, 1, 0x80);
    assert_advances(0x30201 * CODE_FACTOR, DW_CFA_advance_loc4, 1, 2, 3, 0);
    assert_advances(0x201 * CODE_FACTOR, DW_CFA_MIPS_advance_loc8, 1, 2, 0, 0, 0, 0, 0, 0);
    assert_advances(0x34, DW_CFA_set_loc, 0x34, START >> 8, 0, 0, 0, 0, 0, 0);
}

TEST(failures_are_named)
{
    struct section section = section_with(CODE(DW_CFA_nop));
    uint8_t hoard[100];

    assert_int_equal(status_of(section, START - 1), INQUEST_STEP_NO_UNWIND_INFO);
    assert_int_equal(status_of(section, START + LENGTH_OF_CODE - 1), INQUEST_STEP_FRAME);
    assert_int_equal(status_of(section, START + LENGTH_OF_CODE), INQUEST_STEP_NO_UNWIND_INFO);
    section.data[VERSION_AT] = 9;
    assert_int_equal(status_of(section, START), INQUEST_STEP_BAD_VERSION);

    memset(hoard, DW_CFA_remember_state, sizeof hoard);
    struct bytes damaged[] = {CODE(0x3f), CODE(DW_CFA_restore_state), CODE(DW_CFA_def_cfa, RBP),
                              CODE(DW_CFA_def_cfa_expression, 9, DW_OP_lit0),
                              bytes_over(hoard, sizeof hoard, LITTLE_64)};
    for (size_t i = 0; i < LENGTH(damaged); i++)
        assert_int_equal(status_of(section_with(damaged[i]), START), INQUEST_STEP_BAD_FRAME);
}

TEST(a_section_cut_short_gives_no_row)
{
    struct section section = section_with(CODE(DW_CFA_def_cfa_offset, 16));
    struct row row;

    for (size_t size = 1; size < section.size; size++) {
        /* On the heap, so that a sanitizer sees any read past the end. */
        AUTO_FREE uint8_t *data = memcpy(malloc(size), section.data, size);
        assert_true(find_row(data, size, START, &row) < 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cfa_rules),
        cmocka_unit_test(register_rules),
        cmocka_unit_test(expressions),
        cmocka_unit_test(restoring),
        cmocka_unit_test(what_does_not_matter_is_skipped_whole),
        cmocka_unit_test(advancing),
        cmocka_unit_test(failures_are_named),
        cmocka_unit_test(a_section_cut_short_gives_no_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
