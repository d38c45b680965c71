#include "lib/values/cxx_string.h"

#include <fnmatch.h>

static const struct type untyped;

static bool read_word(const struct typed_value *value, int index, uint64_t *word)
{
    struct byte_format format = value_frame_format(value->frame);
    struct typed_value part =
        value_part(value, untyped, (uint64_t)((int64_t)index * format.word_size));
    uint8_t bytes[8];

    if (value_read(&part, bytes, format.word_size))
        return false;
    *word = bytes_decode(bytes, format.word_size, format);
    return true;
}

/* A pointer, a length, and then either the capacity or, if the pointer leads there, the text. */
static bool read_libstdcxx(const struct typed_value *value, struct cxx_string *string)
{
    enum { LOCAL_SIZE = 16 };
    uint64_t data, capacity = LOCAL_SIZE / string->width - 1;
    uint64_t local = value->address + 2 * (uint64_t)value_frame_format(value->frame).word_size;

    if (!read_word(value, 0, &data) || !read_word(value, 1, &string->length))
        return false;
    if (value->is_in_memory && data != local && !read_word(value, 2, &capacity))
        return false;
    string->first = value_at(value->frame, untyped, data);
    return data && (!value->is_in_memory || string->length <= capacity);
}

/* Before C++11: a pointer to text that has its length and capacity in front of it. */
static bool read_shared_libstdcxx(const struct typed_value *value, struct cxx_string *string)
{
    uint64_t data, capacity;

    if (!read_word(value, 0, &data))
        return false;
    string->first = value_at(value->frame, untyped, data);
    return read_word(&string->first, -3, &string->length) &&
           read_word(&string->first, -2, &capacity) && string->length <= capacity;
}

/* A capacity, a length and a pointer; or a byte of length and the text. One bit of that byte tells
 * which. The alternate layout has them all in the opposite order. */
static bool read_libcxx(const struct typed_value *value, bool is_alternate,
                        struct cxx_string *string)
{
    struct byte_format format = value_frame_format(value->frame);
    size_t size = 3 * (size_t)format.word_size;
    struct typed_value tag = value_part(value, untyped, is_alternate ? size - 1 : 0);
    bool is_top_bit = is_alternate != format.big_endian;
    uint64_t data, capacity;
    uint8_t byte;

    if (value_read(&tag, &byte, 1))
        return false;
    if (!(byte & (is_top_bit ? 0x80 : 1))) {
        string->length = is_top_bit ? byte : byte >> 1;
        string->first = value_part(value, untyped, is_alternate ? 0 : string->width);
        return string->length < size / string->width;
    }
    if (!read_word(value, is_alternate ? 0 : 2, &data) || !read_word(value, 1, &string->length))
        return false;
    string->first = value_at(value->frame, untyped, data);
    return data &&
           (!read_word(value, is_alternate ? 2 : 0, &capacity) || string->length <= capacity);
}

bool cxx_string_read(const struct typed_value *value, struct cxx_string *string)
{
    static const struct {
        const char *pattern;
        uint8_t width;
    } widths[] = {{"basic_string<char[,8]*", 1},
                  {"basic_string<char16_t,*", 2},
                  {"basic_string<char32_t,*", 4},
                  {"basic_string<wchar_t,*", 4}};
    const char *name = type_name(type_peel(value->type)), *bare = type_bare_name(value->type);

    *string = (struct cxx_string){0};
    for (size_t i = 0; i < LENGTH(widths); i++)
        if (fnmatch(widths[i].pattern, bare, 0) == 0)
            string->width = widths[i].width;
    /* An allocator with state of its own comes first in libstdc++'s. */
    if (!string->width || !strstr(bare, "::allocator<"))
        return false;
    if (fnmatch("std::__cxx11::*", name, 0) == 0)
        return read_libstdcxx(value, string);
    if (fnmatch("std::basic_string<*", name, 0) == 0)
        return read_shared_libstdcxx(value, string);
    return read_libcxx(value, fnmatch("std::__1::*", name, 0) && fnmatch("std::__ndk1::*", name, 0),
                       string);
}
