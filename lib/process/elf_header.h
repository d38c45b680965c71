/* ELF file and program headers from loose bytes: a stream or a dumped page is no file that libelf
 * could open. */
#pragma once

#include "notes/bytes.h"

#include <elf.h>

struct elf_header {
    struct byte_format format;
    uint8_t os_abi;
    uint16_t type, machine;
    uint32_t flags;
    uint64_t entry;
    uint64_t segments_offset;
    uint16_t segment_count;
};

struct elf_segment {
    uint32_t type, flags;
    uint64_t offset, address, physical_address, file_size, memory_size, alignment;
};

/* A module's program headers, from its file or from memory. */
struct elf_layout {
    struct elf_header header;
    const struct elf_segment *segments;
    size_t count;
};

static inline size_t elf_header_size(struct byte_format format)
{
    return format.word_size == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
}

static inline size_t elf_segment_size(struct byte_format format)
{
    return format.word_size == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
}

bool elf_header_parse(const uint8_t *data, size_t size, struct elf_header *header);
struct elf_segment elf_segment_parse(struct bytes *bytes);

struct arena;

/* `data` is the start of the file. */
bool elf_layout_parse(const uint8_t *data, size_t size, struct arena *arena,
                      struct elf_layout *layout);
/* The first segment of a type, or NULL. */
const struct elf_segment *elf_layout_find(const struct elf_layout *layout, uint32_t type);
/* The PT_LOAD whose bytes in the file hold a link-time address, or NULL. */
const struct elf_segment *elf_layout_load_at(const struct elf_layout *layout, uint64_t address);
/* The link-time address just past its last byte in memory. */
uint64_t elf_layout_end(const struct elf_layout *layout);
