/* Reads a std::string where there is no debug information to say whose it is. */
#pragma once

#include "notes/bytes.h"

struct memory_source {
    size_t (*read)(void *context, uint64_t address, void *buffer, size_t size);
    void *context;
    struct byte_format format;
};

/* 0 if it cannot be read. */
uint64_t memory_source_word(const struct memory_source *memory, uint64_t address);

enum string_layout { STRING_LIBSTDCXX, STRING_SHARED_LIBSTDCXX, STRING_LIBCXX, STRING_LAYOUTS };

size_t std_string_size(const struct memory_source *memory, enum string_layout layout);
/* False unless there is a string of that layout, which is not empty and fits. */
bool std_string_read(const struct memory_source *memory, enum string_layout layout,
                     uint64_t address, char *text, size_t size);
