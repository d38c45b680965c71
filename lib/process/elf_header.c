#include "lib/process/elf_header.h"

#include "lib/base/arena.h"

#include <sys/param.h>

bool elf_header_parse(const uint8_t *data, size_t size, struct elf_header *header)
{
    if (size < EI_NIDENT || memcmp(data, ELFMAG, SELFMAG) != 0 ||
        (data[EI_CLASS] != ELFCLASS32 && data[EI_CLASS] != ELFCLASS64) ||
        (data[EI_DATA] != ELFDATA2LSB && data[EI_DATA] != ELFDATA2MSB))
        return false;
    header->format =
        (struct byte_format){data[EI_CLASS] == ELFCLASS64 ? 8 : 4, data[EI_DATA] == ELFDATA2MSB};
    header->os_abi = data[EI_OSABI];

    struct bytes bytes = bytes_from(bytes_over(data, size, header->format), EI_NIDENT);
    header->type = bytes_u16(&bytes);
    header->machine = bytes_u16(&bytes);
    bytes_u32(&bytes); /* e_version */
    header->entry = bytes_word(&bytes);
    header->segments_offset = bytes_word(&bytes);
    bytes_word(&bytes); /* e_shoff */
    header->flags = bytes_u32(&bytes);
    bytes_u16(&bytes); /* e_ehsize */
    size_t segment_size = bytes_u16(&bytes);
    header->segment_count = bytes_u16(&bytes);
    return !bytes.failed &&
           (!header->segment_count || segment_size == elf_segment_size(header->format));
}

struct elf_segment elf_segment_parse(struct bytes *bytes)
{
    struct elf_segment segment = {.type = bytes_u32(bytes)};
    bool wide = bytes->format.word_size == 8;

    if (wide)
        segment.flags = bytes_u32(bytes);
    segment.offset = bytes_word(bytes);
    segment.address = bytes_word(bytes);
    segment.physical_address = bytes_word(bytes);
    segment.file_size = bytes_word(bytes);
    segment.memory_size = bytes_word(bytes);
    if (!wide)
        segment.flags = bytes_u32(bytes);
    segment.alignment = bytes_word(bytes);
    return segment;
}

bool elf_layout_parse(const uint8_t *data, size_t size, struct arena *arena,
                      struct elf_layout *layout)
{
    struct elf_header header;

    if (!elf_header_parse(data, size, &header))
        return false;
    struct bytes bytes = bytes_from(bytes_over(data, size, header.format), header.segments_offset);
    if (bytes_left(&bytes) < header.segment_count * elf_segment_size(header.format))
        return false;
    struct elf_segment *segments = arena_allocate(arena, header.segment_count, sizeof *segments);
    if (!segments)
        return false;
    for (size_t i = 0; i < header.segment_count; i++)
        segments[i] = elf_segment_parse(&bytes);
    *layout = (struct elf_layout){header, segments, header.segment_count};
    return true;
}

const struct elf_segment *elf_layout_find(const struct elf_layout *layout, uint32_t type)
{
    for (size_t i = 0; i < layout->count; i++)
        if (layout->segments[i].type == type)
            return &layout->segments[i];
    return NULL;
}

const struct elf_segment *elf_layout_load_at(const struct elf_layout *layout, uint64_t address)
{
    for (size_t i = 0; i < layout->count; i++) {
        const struct elf_segment *segment = &layout->segments[i];
        if (segment->type == PT_LOAD && address - segment->address < segment->file_size)
            return segment;
    }
    return NULL;
}

uint64_t elf_layout_end(const struct elf_layout *layout)
{
    uint64_t end = 0;

    for (size_t i = 0; i < layout->count; i++)
        if (layout->segments[i].type == PT_LOAD)
            end = MAX(end, layout->segments[i].address + layout->segments[i].memory_size);
    return end;
}
