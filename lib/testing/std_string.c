#include "lib/testing/std_string.h"

#include <string.h>

size_t std_string_size(const struct memory_source *memory, enum string_layout layout)
{
    enum { LOCAL_SIZE = 16 };
    size_t word = memory->format.word_size;

    return layout == STRING_LIBSTDCXX ? 2 * word + LOCAL_SIZE
           : layout == STRING_LIBCXX  ? 3 * word
                                      : word;
}

bool std_string_read(const struct memory_source *memory, enum string_layout layout,
                     uint64_t address, char *text, size_t size)
{
    uint64_t word = memory->format.word_size, data = memory_source_word(memory, address);
    uint64_t length = layout == STRING_SHARED_LIBSTDCXX
                          ? memory_source_word(memory, data - 3 * word)
                          : memory_source_word(memory, address + word);

    /* One bit of the first byte tells a long string from one that follows that byte. */
    if (layout == STRING_LIBCXX) {
        bool is_big = memory->format.big_endian;
        uint8_t tag = (uint8_t)(is_big ? data >> 8 * (word - 1) : data);
        bool is_long = tag & (is_big ? 0x80 : 1);
        data = is_long ? memory_source_word(memory, address + 2 * word) : address + 1;
        length = is_long ? length : is_big ? tag : tag >> 1;
    }
    return length && length < size &&
           memory->read(memory->context, data, text, length + 1) == length + 1 &&
           strnlen(text, length + 1) == length;
}
