/* The process's mappings, and those of their bytes that were dumped. */
#pragma once

#include "lib/base/table.h"
#include "lib/input/input.h"
#include "lib/process/elf_header.h"

/* The unit of caching, whatever the process's page size. */
enum { CHUNK_SIZE = 4096, CACHED_CHUNKS = 32 };

/* A slim core splits a mapping into several PT_LOADs. This flag, from the range that ELF leaves to
 * systems, marks each after the first. */
enum { PF_CONTINUES = 0x00100000 };

/* One mapping. */
struct segment {
    uint64_t start, end;
    uint32_t flags; /* PF_R, PF_W, PF_X */
};

/* Memory that the core holds, or would if it were not cut short. */
struct piece {
    uint64_t start, end, offset;
};

/* Dumped bytes from one chunk of one piece. */
struct chunk {
    uint64_t start, size;
    const uint8_t *bytes;
};

struct address_space {
    struct input *input;
    struct byte_format format;
    /* Once sealed, both are sorted by address and have no overlaps. */
    ARRAY(struct segment) segments;
    ARRAY(struct piece) pieces;
    struct chunk latest, cache[CACHED_CHUNKS];
    uint8_t *cache_bytes;
    struct table chunks_read; /* keyed by address, for slim cores */
};

/* Add each PT_LOAD, then seal. False when out of memory. */
bool address_space_add(struct address_space *space, const struct elf_segment *load);
bool address_space_seal(struct address_space *space);
void address_space_deinit(struct address_space *space);

/* The segment that holds the address, or NULL. */
const struct segment *address_space_segment(const struct address_space *space, uint64_t address);
/* The segment that holds the address, or else the next one above. */
const struct segment *address_space_segment_from(const struct address_space *space,
                                                 uint64_t address);

/* The piece that holds the address, or else the next one above. */
const struct piece *address_space_piece_from(const struct address_space *space, uint64_t address);

/* Returns how many bytes from `address` on were dumped. */
size_t address_space_read(struct address_space *space, uint64_t address, void *buffer, size_t size);
/* The same within one piece, for a search: it adds no page to a slim core. */
size_t address_space_peek(const struct address_space *space, uint64_t address, void *buffer,
                          size_t size);
/* Was the byte dumped, and can it be read without a further pass over a compressed core? For
 * searches that the analysis can do without. */
bool address_space_is_at_hand(const struct address_space *space, uint64_t address);
/* Is the start of an ELF file at hand there? Asking adds no page to a slim core. */
bool address_space_has_elf_magic(const struct address_space *space, uint64_t address);

static inline bool address_space_word(struct address_space *space, uint64_t address, uint64_t *word)
{
    size_t size = space->format.word_size;
    uint64_t offset = address - space->latest.start;
    uint8_t bytes[8];

    if (offset < space->latest.size && size <= space->latest.size - offset)
        *word = bytes_decode(space->latest.bytes + offset, size, space->format);
    else if (address_space_read(space, address, bytes, size) == size)
        *word = bytes_decode(bytes, size, space->format);
    else
        return false;
    return true;
}
