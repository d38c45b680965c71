/* Reads a std::string by its layout, which each library's ABI fixes. Its members are often not to
 * be had: clang leaves the type's description to the library's own debug information. */
#pragma once

#include "lib/values/value.h"

struct cxx_string {
    struct typed_value first; /* character; it has no type */
    uint64_t length;
    size_t width;
};

/* False if its fields contradict each other, as before its constructor has run. */
bool cxx_string_read(const struct typed_value *value, struct cxx_string *string);
