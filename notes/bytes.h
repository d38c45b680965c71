/* A bounded cursor over bytes of any word size and byte order. The first read past the end sets
 * `failed`, and all later reads give zeros, so a parser checks once, when it is done. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct byte_format {
    uint8_t word_size;
    bool big_endian;
};

struct bytes {
    const uint8_t *at, *end;
    struct byte_format format;
    bool failed;
};

/* `size` is 1, 2, 4 or 8. */
static inline uint64_t bytes_decode(const uint8_t *data, size_t size, struct byte_format format)
{
    uint16_t half;
    uint32_t word;
    uint64_t wide;

    switch (size) {
    case 8:
        memcpy(&wide, data, sizeof wide);
        return format.big_endian ? be64toh(wide) : le64toh(wide);
    case 4:
        memcpy(&word, data, sizeof word);
        return format.big_endian ? be32toh(word) : le32toh(word);
    case 2:
        memcpy(&half, data, sizeof half);
        return format.big_endian ? be16toh(half) : le16toh(half);
    default:
        return data[0];
    }
}

static inline void bytes_encode(uint8_t *data, size_t size, struct byte_format format,
                                uint64_t value)
{
    for (size_t i = 0; i < size; i++)
        data[format.big_endian ? size - 1 - i : i] = (uint8_t)(value >> (8 * i));
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    unsigned unused = (64 - bits) % 64;

    return (int64_t)(value << unused) >> unused;
}

static inline uint64_t word_mask(struct byte_format format)
{
    return format.word_size == 8 ? UINT64_MAX : UINT32_MAX;
}

static inline struct bytes bytes_over(const void *data, size_t size, struct byte_format format)
{
    const uint8_t *start = data ? data : "";
    return (struct bytes){.at = start, .end = start + (data ? size : 0), .format = format};
}

static inline size_t bytes_left(const struct bytes *bytes)
{
    return (size_t)(bytes->end - bytes->at);
}

static inline void bytes_fail(struct bytes *bytes)
{
    bytes->at = bytes->end;
    bytes->failed = true;
}

/* Returns what was skipped, or NULL. */
static inline const uint8_t *bytes_skip(struct bytes *bytes, uint64_t size)
{
    const uint8_t *start = bytes->at;

    if (size > bytes_left(bytes)) {
        bytes_fail(bytes);
        return NULL;
    }
    /* A zeroed cursor is an empty one, but C lets nothing be added to its null, not even 0. */
    if (size)
        bytes->at += size;
    return start;
}

/* A cursor over all that follows `offset`. */
static inline struct bytes bytes_from(struct bytes bytes, uint64_t offset)
{
    bytes_skip(&bytes, offset);
    return bytes;
}

/* Skips `size` bytes and returns a cursor over them. */
static inline struct bytes bytes_take(struct bytes *bytes, uint64_t size)
{
    const uint8_t *start = bytes_skip(bytes, size);
    struct bytes part = bytes_over(start, size, bytes->format);

    part.failed = bytes->failed;
    return part;
}

static inline uint64_t bytes_unsigned(struct bytes *bytes, size_t size)
{
    const uint8_t *data = size ? bytes_skip(bytes, size) : NULL;
    return data ? bytes_decode(data, size, bytes->format) : 0;
}

static inline uint64_t bytes_at(struct bytes bytes, size_t offset, size_t size)
{
    bytes_skip(&bytes, offset);
    return bytes_unsigned(&bytes, size);
}

static inline int64_t bytes_signed(struct bytes *bytes, size_t size)
{
    return sign_extend(bytes_unsigned(bytes, size), (unsigned)size * 8);
}

static inline uint8_t bytes_u8(struct bytes *bytes)
{
    return (uint8_t)bytes_unsigned(bytes, 1);
}

static inline uint16_t bytes_u16(struct bytes *bytes)
{
    return (uint16_t)bytes_unsigned(bytes, 2);
}

static inline uint32_t bytes_u32(struct bytes *bytes)
{
    return (uint32_t)bytes_unsigned(bytes, 4);
}

static inline uint64_t bytes_word(struct bytes *bytes)
{
    return bytes_unsigned(bytes, bytes->format.word_size);
}

static inline uint64_t bytes_leb(struct bytes *bytes, unsigned *bits)
{
    uint64_t value = 0;
    uint8_t byte;

    *bits = 0;
    do {
        byte = bytes_u8(bytes);
        if (*bits < 64) {
            value |= (uint64_t)(byte & 0x7f) << *bits;
            *bits += 7;
        }
    } while (byte & 0x80);
    return value;
}

static inline uint64_t bytes_uleb(struct bytes *bytes)
{
    unsigned bits;
    return bytes_leb(bytes, &bits);
}

static inline int64_t bytes_sleb(struct bytes *bytes)
{
    unsigned bits;
    uint64_t value = bytes_leb(bytes, &bits);
    return bits < 64 ? sign_extend(value, bits) : (int64_t)value;
}

/* A terminated string, in place; "" on failure. */
static inline const char *bytes_string(struct bytes *bytes)
{
    const char *text = (const char *)bytes->at;
    size_t length = text ? strnlen(text, bytes_left(bytes)) : 0;

    return bytes_skip(bytes, length + 1) && text ? text : "";
}

/* Writes two digits for each byte, and no terminator. */
static inline void bytes_to_hex(const uint8_t *data, size_t size, char *text)
{
    static const char digits[] = "0123456789abcdef";

    for (size_t i = 0; i < size; i++) {
        uint8_t byte = data[i];
        text[2 * i] = digits[byte >> 4];
        text[2 * i + 1] = digits[byte & 0xf];
    }
}
