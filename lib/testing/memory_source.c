#include "lib/testing/memory_source.h"

uint64_t memory_source_word(const struct memory_source *memory, uint64_t address)
{
    uint8_t bytes[8];
    size_t size = memory->format.word_size;

    return memory->read(memory->context, address, bytes, size) == size
               ? bytes_decode(bytes, size, memory->format)
               : 0;
}

static size_t peek(void *space, uint64_t address, void *buffer, size_t size)
{
    return address_space_peek(space, address, buffer, size);
}

uint64_t memory_peek_word(const struct address_space *space, uint64_t address)
{
    return memory_source_word(&(struct memory_source){peek, (void *)space, space->format}, address);
}
