/* The ELF image that is made for libdw. */
#include "lib/dwarf/dwarf_data.h"

#include "lib/base/cleanup.h"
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

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(mapped_sections_do_not_count_as_data)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
