/* Words from the memory of a process, whether it is read through a snapshot or through /proc. */
#pragma once

#include "lib/process/address_space.h"

struct memory_source {
    size_t (*read)(void *context, uint64_t address, void *buffer, size_t size);
    void *context;
    struct byte_format format;
};

/* 0 if it cannot be read. */
uint64_t memory_source_word(const struct memory_source *memory, uint64_t address);

/* The same by address_space_peek(), which adds no page to a slim core. */
uint64_t memory_peek_word(const struct address_space *space, uint64_t address);
