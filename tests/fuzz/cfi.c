/* Input: an architecture, a byte that says which table follows, and the table. */
#include "lib/unwind/tables/cfi.h"

#include "tests/fuzz/fuzz.h"

enum { TABLE_ADDRESS = 0x100000, MAX_FDES = 32 };
enum table_kind { HEADER_THEN_EH_FRAME, EH_FRAME, DEBUG_FRAME, KIND_COUNT };

static void check_rule(const struct rule *rule, struct bytes table)
{
    if (rule->kind == RULE_VALUE_EXPRESSION || rule->kind == RULE_AT_EXPRESSION)
        assert(rule->expression >= table.at &&
               rule->expression + rule->expression_size <= table.end);
}

static void check_row(struct image *image, const struct arch *arch, uint64_t address)
{
    struct row row;

    if (cfi_row(image, arch, address, &row) <= 0)
        return;
    check_rule(&row.cfa, image->binary->bytes);
    check_rule(&row.return_address, image->binary->bytes);
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        check_rule(&row.registers[i], image->binary->bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = fuzz_input(data, size);
    const struct arch *arch = fuzz_take_arch(&input);
    enum table_kind kind = bytes_u8(&input) % KIND_COUNT;
    const struct elf_segment segments[] = {
        {PT_LOAD, .address = TABLE_ADDRESS, .file_size = bytes_left(&input)},
        {PT_GNU_EH_FRAME, .address = TABLE_ADDRESS},
    };
    struct elf_section section = {kind == EH_FRAME ? ".eh_frame" : ".debug_frame",
                                  .address = TABLE_ADDRESS, .stored = input};
    struct elf_file file = {
        .bytes = input,
        .layout = {.segments = segments, .count = kind == HEADER_THEN_EH_FRAME ? 2 : 1},
        .sections = &section,
        .section_count = kind != HEADER_THEN_EH_FRAME,
    };
    struct image image = {.finder = &(struct finder){0}, .binary = &file, .debug_sought = true};

    const struct range_index *fdes =
        cfi_index(kind == DEBUG_FRAME ? cfi_debug_frame(&image) : cfi_eh_frame(&image));
    for (size_t i = 0; i < MIN(fdes->ranges.count, MAX_FDES); i++) {
        check_row(&image, arch, fdes->ranges.items[i].start);
        check_row(&image, arch, fdes->ranges.items[i].end - 1);
    }
    check_row(&image, arch, TABLE_ADDRESS);
    arena_deinit(&image.arena);
    return 0;
}
