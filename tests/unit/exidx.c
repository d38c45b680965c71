/* Arm's unwinding opcodes, alone and against the .debug_frame of the same code. */
#include "lib/unwind/tables/exidx.h"
#include "lib/elf/symbol_table.h"
#include "lib/unwind/tables/cfi.h"
#include "tests/support/loose_image.h"
#include "tests/support/unit.h"

enum { R7 = 7, SP = 13, LR };
enum { TABLE = 0x1000, FUNCTION = 0x2000, IN_EXTAB = 4, CANT_UNWIND = 1 };

/* A table of one entry: the first word is its data, and any others follow as .ARM.extab. */
static bool find_row(uint64_t address, const uint32_t words[4], struct row *row)
{
    uint8_t data[20];
    const struct elf_segment segments[] = {
        {.type = PT_LOAD, .address = TABLE, .file_size = sizeof data, .memory_size = sizeof data},
        {.type = PT_ARM_EXIDX, .address = TABLE, .file_size = 8},
    };
    struct elf_file file = {.bytes = bytes_over(data, sizeof data, LITTLE_32),
                            .layout = {{LITTLE_32, .machine = EM_ARM}, segments, 2}};

    bytes_encode(data, 4, LITTLE_32, FUNCTION - TABLE);
    for (size_t i = 0; i < 4; i++)
        bytes_encode(data + 4 + 4 * i, 4, LITTLE_32, words[i]);
    return exidx_row(&file, address, row);
}

#define UNWINDS(row, ...) find_row(FUNCTION, (const uint32_t[4]){__VA_ARGS__}, row)

static struct row row_of(uint32_t opcodes)
{
    struct row row;

    assert_true(UNWINDS(&row, 0x80000000 | opcodes));
    return row;
}

TEST(frame_sizes)
{
    static const struct {
        uint32_t opcodes;
        int size;
    } cases[] = {
        {0xb0b0b0, 0},     {0x00b0b0, 4},     {0x3f3fb0, 512}, {0x0341b0, 8},  {0xb00101, 0},
        {0xb201b0, 0x208}, {0xb28001, 0x404}, {0xb312b0, 28},  {0xb9b0b0, 20}, {0xc1b0b0, 16},
        {0xc612b0, 24},    {0xc705b0, 8},     {0xc801b0, 16},  {0xc982b0, 24}, {0xd7b0b0, 64},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct row row = row_of(cases[i].opcodes);
        assert_int_equal(row.cfa.base, SP);
        assert_int_equal(row.cfa.offset, cases[i].size);
        assert_int_equal(row.return_address.kind, RULE_VALUE);
        assert_int_equal(row.return_address.base, LR);
    }
}

static void assert_pops(struct row row, uint64_t registers, unsigned base, int64_t offset)
{
    assert_int_equal(row.described, registers);
    for (unsigned number = 0; number <= LR; number++)
        if (registers & REGISTER_BIT(number)) {
            assert_int_equal(row.registers[number].kind, RULE_AT);
            assert_int_equal(row.registers[number].base, base);
            assert_int_equal(row.registers[number].offset, offset);
            offset += 4;
        }
    assert_int_equal(row.cfa.base, base);
    assert_int_equal(row.cfa.offset, offset);
    if (registers & REGISTER_BIT(LR))
        assert_int_equal(row.return_address.offset, offset - 4);
}

TEST(pops)
{
    assert_pops(row_of(0xa2b0b0), REGISTER_BITS(4, 6), SP, 0);
    assert_pops(row_of(0x01a9b0), REGISTER_BITS(4, 5) | REGISTER_BIT(LR), SP, 8);
    assert_pops(row_of(0xb105b0), REGISTER_BIT(0) | REGISTER_BIT(2), SP, 0);
    assert_pops(row_of(0x978408), REGISTER_BIT(R7) | REGISTER_BIT(LR), R7, 0);
}

TEST(a_signal_frame_pops_sp_lr_and_pc)
{
    struct row row = row_of(0x018e00);

    assert_true(row.signal_frame);
    assert_int_equal(row.cfa.kind, RULE_AT);
    assert_int_equal(row.cfa.offset, 8);
    assert_int_equal(row.registers[LR].offset, 12);
    assert_int_equal(row.return_address.offset, 16);
}

TEST(entries_in_extab)
{
    uint64_t popped = REGISTER_BIT(4) | REGISTER_BIT(LR);
    struct row row;

    assert_true(UNWINDS(&row, IN_EXTAB, 0x81010000, 0x0000a8b0));
    assert_pops(row, popped, SP, 16);
    assert_true(UNWINDS(&row, IN_EXTAB, 0x1234 /* a personality */, 0x01000000, 0xa8b0b0b0));
    assert_pops(row, popped, SP, 12);
}

TEST(refusals)
{
    static const uint32_t refused[] = {CANT_UNWIND, 0x808000b0, 0x809db0b0, 0x809fb0b0,
                                       0x80b100b0,  0x80b4b0b0, 0x80cab0b0, 0x80ffb0b0,
                                       0x80000084,  0x83b0b0b0, 0x8109b0b0, 0x4000};
    struct row row;

    for (size_t i = 0; i < LENGTH(refused); i++)
        assert_false(UNWINDS(&row, refused[i]));
    assert_false(find_row(FUNCTION - 2, (const uint32_t[4]){0x80b0b0b0}, &row));
}

/* Returns how many calls there are. */
static size_t compare_at_calls(struct image *image, uint64_t start, uint64_t end)
{
    struct code_reader reader = {elf_file_read, (void *)image->binary};
    struct row ours, expected;
    size_t count = 0;

    for (uint64_t pointer = start; pointer < end;) {
        struct instruction instruction = {0};
        uint64_t address = pointer & ~1ull;
        if (!arch_arm.decode(&reader, pointer, &instruction))
            break;
        pointer += instruction.size;
        if (instruction.flow != FLOW_CALL || !exidx_row(image->binary, address, &ours))
            continue;
        assert_int_equal(cfi_row(image, &arch_arm, address, &expected), INQUEST_STEP_FRAME);
        /* The two may count from different registers, so slots are compared from the CFA. */
        if (ours.cfa.base == expected.cfa.base)
            assert_int_equal(ours.cfa.offset, expected.cfa.offset);
        assert_int_equal(ours.return_address.offset - ours.cfa.offset,
                         expected.return_address.offset);
        for (unsigned number = 4; number <= 11; number++)
            if (expected.registers[number].kind == RULE_AT)
                assert_int_equal(ours.registers[number].offset - ours.cfa.offset,
                                 expected.registers[number].offset);
        count++;
    }
    return count;
}

static void keep_symbol(void *kept, const struct symbol *symbol)
{
    *(struct symbol *)kept = *symbol;
}

static void agrees_with_debug_frame(void **path)
{
    static const char *const functions[] = {
        "main",     "shrink_wrapped", "huge_frame",   "variable_length", "over_aligned",
        "variadic", "calls_pointer",  "ends_in_call", "never_returns",   "litter_stack"};
    struct loose_image loose;

    loose_image_init(&loose, *path, false);
    for (size_t i = 0; i < LENGTH(functions); i++) {
        struct symbol symbol = {0};
        symbol_table_each_named(image_symbols(loose.image), functions[i], keep_symbol, &symbol);
        uint64_t start = symbol.address | !strstr(*path, "a32");
        assert_true(compare_at_calls(loose.image, start, start + symbol.size) > 0);
    }
    loose_image_deinit(&loose);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frame_sizes),
        cmocka_unit_test(pops),
        cmocka_unit_test(a_signal_frame_pops_sp_lr_and_pc),
        cmocka_unit_test(entries_in_extab),
        cmocka_unit_test(refusals),
        cmocka_unit_test_prestate(agrees_with_debug_frame, "fixtures/cores/arm/frames-gcc"),
        cmocka_unit_test_prestate(agrees_with_debug_frame, "fixtures/cores/arm/frames-clang"),
        cmocka_unit_test_prestate(agrees_with_debug_frame, "fixtures/cores/arm/frames-a32"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
