/* A unit's abbreviations are inflated to their end, and the tables after them are not. */
#include "lib/dwarf/abbreviations.h"

#include "tests/support/unit.h"

#include <dwarf.h>
#include <zstd.h>

/* The constant and the end of the attributes make three zeros, as the end of a table does. */
static const uint8_t entry[] = {
    1, DW_TAG_variable, 0, DW_AT_decl_file, DW_FORM_implicit_const, 0, 0, 0};

enum { TABLE_SIZE = (256 << 10) + 1, TABLE_COUNT = 8, SECTION_SIZE = TABLE_SIZE * TABLE_COUNT };
#define OFFSET_OF(table) (table), 0, 4 * (table), 0

TEST(tables_are_inflated_as_their_units_are_reached)
{
    static uint8_t plain[SECTION_SIZE], packed[SECTION_SIZE], out[SECTION_SIZE];
    struct abbreviations_reached reached = {0};
    struct arena arena = {0};

    for (size_t i = 0; i < SECTION_SIZE; i++)
        plain[i] = i % TABLE_SIZE == TABLE_SIZE - 1 ? 0 : entry[i % TABLE_SIZE % sizeof entry];
    size_t size = ZSTD_compress(packed, sizeof packed, plain, sizeof plain, 1);
    struct elf_file file = {.fd = -1};
    struct elf_section section = {".debug_abbrev", .size = SECTION_SIZE,
                                  .stored = bytes_over(packed, size, LITTLE_64),
                                  .compression = COMPRESSION_ZSTD};
    struct lazy_section *lazy = lazy_section_create(&file, &section, NULL, out, &arena);
    /* Two heads of DWARF 4, and one of DWARF 5. */
    struct lazy_section info = {BYTES(LITTLE_64, 7, 0, 0, 0, 4, 0, OFFSET_OF(1), 8, 7, 0, 0, 0, 4,
                                      0, OFFSET_OF(0), 8, 8, 0, 0, 0, 5, 0, DW_UT_compile, 8,
                                      OFFSET_OF(5))};
    static const size_t tables_needed[] = {2, 2, 6};

    info.unit_ends.items = (size_t[]){11, 22, 34};
    for (size_t i = 0; i < LENGTH(tables_needed); i++) {
        info.unit_ends.count = i + 1;
        assert_true(abbreviations_reach(&reached, lazy, &info));
        assert_memory_equal(out, plain, tables_needed[i] * TABLE_SIZE);
        assert_int_equal(out[SECTION_SIZE - 1 - sizeof entry], 0);
    }
    arena_deinit(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_are_inflated_as_their_units_are_reached)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
