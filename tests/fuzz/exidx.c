/* Input: the offset and size of .ARM.exidx in two bytes each, then the segment that holds it. */
#include "lib/unwind/tables/exidx.h"

#include "tests/fuzz/fuzz.h"

enum { BASE = 0x100000, ENTRY_SIZE = 8, MAX_ENTRIES = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = bytes_over(data, size, arch_arm.notes->format);
    uint64_t offset = bytes_u16(&input), table_size = bytes_u16(&input);
    const struct elf_segment segments[] = {
        {PT_LOAD, .address = BASE, .file_size = bytes_left(&input)},
        {PT_ARM_EXIDX, .address = BASE + offset, .file_size = table_size},
    };
    struct elf_file file = {.bytes = input,
                            .layout = {{.machine = EM_ARM}, segments, LENGTH(segments)}};
    struct bytes table = bytes_from(input, offset);
    struct row row;

    for (uint64_t i = 0; i < MAX_ENTRIES && bytes_left(&table); i++) {
        uint64_t function =
            BASE + offset + i * ENTRY_SIZE + (uint64_t)sign_extend(bytes_u32(&table), 31);
        if (exidx_row(&file, (uint32_t)function, &row))
            assert(row.cfa.kind && row.cfa.base < REGISTER_COUNT && row.return_address.kind);
        bytes_u32(&table);
    }
    return 0;
}
