#include "lib/elf/own_build.h"

#include "lib/elf/elf_file.h"

/* The linker's name for the ELF header, which is loaded with the program headers after it. */
extern const uint8_t __ehdr_start[] __attribute__((visibility("hidden")));

enum { SMALLEST_PAGE_SIZE = 4096 };

const char *own_build_id(struct arena *arena)
{
    struct elf_identity identity = {0};
    struct elf_layout layout;

    if (!elf_layout_parse(__ehdr_start, SMALLEST_PAGE_SIZE, arena, &layout))
        return NULL;
    uint64_t start = elf_layout_find(&layout, PT_LOAD)->address;
    for (const struct elf_segment *notes = layout.segments; notes < layout.segments + layout.count;
         notes++)
        if (notes->type == PT_NOTE)
            elf_identity_parse(bytes_over(__ehdr_start + (notes->address - start), notes->file_size,
                                          layout.header.format),
                               notes->alignment, arena, &identity);
    return identity.build_id;
}
