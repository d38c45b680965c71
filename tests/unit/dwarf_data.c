/* The ELF image that is made for libdw, and references within it. */
#include "lib/dwarf/dwarf_data.h"

#include "lib/base/cleanup.h"
#include "lib/dwarf/reference.h"
#include "tests/support/unit.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SECTION_SIZE = 256 << 20, SECTION_OFFSET = 100, ALLOWANCE = 32 << 20 };

static rlim_t data_in_use(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    char line[256] = "";

    assert_non_null(status);
    while (fgets(line, sizeof line, status) && strncmp(line, "VmData:", 7) != 0)
        ;
    fclose(status);
    return strtoull(line + 7, NULL, 10) << 10;
}

TEST(mapped_sections_do_not_count_as_data)
{
    AUTO_CLOSE int fd = memfd_create("debug", MFD_CLOEXEC);
    size_t size = SECTION_OFFSET + SECTION_SIZE;
    struct rlimit before;
    struct arena arena = {0};
    struct dwarf_data data;

    assert_int_equal(pwrite(fd, "z", 1, (off_t)size - 1), 1);
    uint8_t *contents = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    struct elf_file file = {.fd = fd, .bytes = bytes_over(contents, size, LITTLE_64)};
    struct dwarf_part mapped = {.bytes = bytes_from(file.bytes, SECTION_OFFSET), .file = &file};
    struct dwarf_part parts[DWARF_SECTION_COUNT] = {[DWARF_INFO] = mapped,
                                                    [DWARF_ABBREV] = {.bytes = BYTES(LITTLE_64, 7)},
                                                    [DWARF_STR] = mapped,
                                                    [DWARF_ADDR] = mapped,
                                                    [DWARF_LINE] = {.bytes = BYTES(LITTLE_64, 9)}};

    getrlimit(RLIMIT_DATA, &before);
    assert_int_equal(
        setrlimit(RLIMIT_DATA, &(struct rlimit){data_in_use() + ALLOWANCE, before.rlim_max}), 0);
    bool is_made = dwarf_data_init(&data, parts, LITTLE_64, &arena);
    setrlimit(RLIMIT_DATA, &before);

    assert_true(is_made);
    assert_int_equal(bytes_at(data.sections[DWARF_INFO], SECTION_SIZE - 1, 1), 'z');
    assert_int_equal(bytes_at(data.sections[DWARF_ABBREV], 0, 1), 7);
    assert_int_equal(bytes_at(data.sections[DWARF_ADDR], SECTION_SIZE - 1, 1), 'z');
    assert_int_equal(bytes_at(data.sections[DWARF_LINE], 0, 1), 9);
    arena_deinit(&arena);
    munmap(contents, size);
}

#define SIGNATURE 1, 2, 3, 4, 5, 6, 7, 8
#define HEADER(length) length, 0, 0, 0, 4, 0, 0, 0, 0, 0, 8

TEST(references_of_each_form_are_followed)
{
    enum { UNIT = 1, VARIABLE, NAMED, VARIABLE_AT = 12 };
    /* clang-format off */
    struct dwarf_part parts[DWARF_SECTION_COUNT] = {
        [DWARF_ABBREV].bytes = BYTES(LITTLE_64,
            UNIT, DW_TAG_compile_unit, 1, 0, 0,
            VARIABLE, DW_TAG_variable, 0, DW_AT_sibling, DW_FORM_ref1, DW_AT_import,
            DW_FORM_ref_addr, DW_AT_type, DW_FORM_ref_sig8, DW_AT_friend, DW_FORM_ref_addr, 0, 0,
            NAMED, DW_TAG_base_type, 0, DW_AT_name, DW_FORM_string, 0, 0, 0),
        [DWARF_INFO].bytes = BYTES(LITTLE_64,
            HEADER(30), UNIT, VARIABLE, 30, 46, 0, 0, 0, SIGNATURE, 99, 0, 0, 0, NAMED, 'a', 0, 0,
            HEADER(12), UNIT, NAMED, 'b', 0, 0),
        [DWARF_TYPES].bytes = BYTES(LITTLE_64,
            HEADER(24), SIGNATURE, 24, 0, 0, 0, UNIT, NAMED, 'c', 0, 0),
    };
    /* clang-format on */
    struct debug_info info = {0};
    struct arena arena = {0};
    Dwarf_Die variable, target;

    assert_true(dwarf_data_init(&info.data, parts, LITTLE_64, &arena));
    assert_true(dwarf_data_open(&info.data, false, &arena));
    assert_non_null(dwarf_offdie(info.data.handle, VARIABLE_AT, &variable));
    assert_true(die_follow(&info, &variable, DW_AT_sibling, &target));
    assert_string_equal(die_string(&info, &target, DW_AT_name), "a");
    assert_true(die_follow(&info, &variable, DW_AT_import, &target));
    assert_string_equal(die_string(&info, &target, DW_AT_name), "b");
    assert_true(die_follow(&info, &variable, DW_AT_type, &target));
    assert_string_equal(die_string(&info, &target, DW_AT_name), "c");
    assert_false(die_follow(&info, &variable, DW_AT_friend, &target));
    assert_string_equal(die_string(&info, &target, DW_AT_name), "c");
    arena_deinit(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mapped_sections_do_not_count_as_data),
        cmocka_unit_test(references_of_each_form_are_followed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
