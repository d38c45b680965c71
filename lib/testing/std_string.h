/* Reads a std::string where there is no debug information to say whose it is. */
#pragma once

#include "lib/testing/memory_source.h"

enum string_layout { STRING_LIBSTDCXX, STRING_SHARED_LIBSTDCXX, STRING_LIBCXX, STRING_LAYOUTS };

size_t std_string_size(const struct memory_source *memory, enum string_layout layout);
/* False unless there is a string of that layout, which is not empty and fits. */
bool std_string_read(const struct memory_source *memory, enum string_layout layout,
                     uint64_t address, char *text, size_t size);
