/* Numbers as text. */
#include "lib/dwarf/reference.h"
#include "lib/dwarf/typed_number.h"
#include "lib/values/describe.h"
#include "lib/values/floats.h"
#include "lib/values/pieces.h"

#include <inttypes.h>

/* printf would take as long as all the rest of describing a number. */
static inline const char *number_text(struct arena *arena, const char *prefix, uint64_t number,
                                      unsigned base)
{
    char text[24], *end = text + sizeof text, *start = end;

    do
        *--start = "0123456789abcdef"[number % base];
    while (number /= base);
    start -= strlen(prefix);
    for (size_t i = 0; prefix[i]; i++)
        start[i] = prefix[i];
    return arena_copy(arena, start, (size_t)(end - start));
}

void describe_address(struct description *out, uint64_t address)
{
    out->shown->value = number_text(out->arena, "0x", address, 16);
}

static enum missing describe_wide_integer(struct description *out, const struct typed_value *value,
                                          uint64_t size)
{
    struct byte_format format = value_frame_format(value->frame);
    uint64_t bits = value->bit_size ? value->bit_size : 8 * size;
    uint8_t bytes[16] = {0};
    char text[48] = "", *start = text + sizeof text - 1;
    enum missing missing =
        bits > 128 || !bits
            ? MISSING_TYPE
            : value_read_bits(value, bytes, format.big_endian ? 128 - bits : 0, bits);

    if (missing)
        return missing;
    struct typed_number number = number_from_bytes((struct number_type){16}, bytes, format);
    bool is_negative =
        type_is_signed(value->type) && (bits > 64 ? number.high : number.low) >> (bits - 1) % 64;
    if (is_negative) {
        number.low = bits > 64 ? -number.low : -(uint64_t)sign_extend(number.low, (unsigned)bits);
        number.high =
            bits > 64 ? ~(uint64_t)sign_extend(number.high, (unsigned)bits - 64) + !number.low : 0;
    }
    do {
        uint64_t middle = number.high % 10 << 32 | number.low >> 32,
                 bottom = middle % 10 << 32 | (uint32_t)number.low;
        number.high /= 10;
        number.low = middle / 10 << 32 | bottom / 10;
        *--start = (char)('0' + bottom % 10);
    } while (number.low | number.high);
    out->shown->value = arena_format(out->arena, "%s%s", is_negative ? "-" : "", start);
    return NOT_MISSING;
}

/* NULL if none has the value. */
static const char *enumerator_name(struct type type, uint64_t number, uint64_t size)
{
    uint64_t mask = size < 8 ? (1ull << 8 * size) - 1 : UINT64_MAX, constant;
    Dwarf_Die child;

    type = type_peel(type);
    FOR_EACH_CHILD (child, &type.die)
        if (die_number(&child, DW_AT_const_value, &constant) && !((constant ^ number) & mask))
            return die_string(type.info, &child, DW_AT_name);
    return NULL;
}

static enum missing describe_integer(struct description *out, const struct typed_value *value,
                                     uint64_t size)
{
    enum type_kind kind = type_kind(value->type);
    uint64_t number;
    enum missing missing = value_number(value, &number);

    if (missing)
        return missing;
    if (kind == TYPE_ENUM)
        out->shown->value = enumerator_name(value->type, number, size);
    else if (kind == TYPE_BOOLEAN && number <= 1)
        out->shown->value = number ? "true" : "false";
    if (!out->shown->value)
        out->shown->value = type_is_signed(value->type) && (int64_t)number < 0
                                ? number_text(out->arena, "-", -number, 10)
                                : number_text(out->arena, "", number, 10);
    return NOT_MISSING;
}

static enum missing read_float(const struct typed_value *value, uint64_t offset, uint64_t size,
                               char text[MAX_FLOAT_TEXT])
{
    enum float_format format = type_float_format(value->type);
    struct typed_value part = value_part(value, value->type, offset);
    uint8_t bytes[16];
    enum missing missing = !format || float_format_size(format) > size
                               ? MISSING_TYPE
                               : value_read(&part, bytes, float_format_size(format));

    if (!missing)
        float_to_text(format, bytes, value_frame_format(value->frame), text);
    return missing;
}

static enum missing describe_float(struct description *out, const struct typed_value *value,
                                   uint64_t size)
{
    bool is_complex = type_kind(value->type) == TYPE_COMPLEX;
    char real[MAX_FLOAT_TEXT], imaginary[MAX_FLOAT_TEXT];
    enum missing missing = read_float(value, 0, size >> is_complex, real);

    if (missing || (is_complex && (missing = read_float(value, size / 2, size / 2, imaginary))))
        return missing;
    out->shown->value = is_complex ? arena_format(out->arena, "%s%s%si", real,
                                                  *imaginary == '-' ? "" : "+", imaginary)
                                   : arena_string(out->arena, real);
    return NOT_MISSING;
}

/* A pointer to a data member is an offset, so that 0 is the first member, and null is -1. */
static bool describe_member_pointer(struct description *out, const struct typed_value *value,
                                    uint64_t size)
{
    struct type pointer = type_peel(value->type), owner = {pointer.info};
    struct byte_format format = value_frame_format(value->frame);
    struct member member;
    uint8_t bytes[8];

    if (size != format.word_size || value_read(value, bytes, size))
        return false;
    uint64_t offset = bytes_decode(bytes, size, format);
    if (offset == word_mask(format))
        out->shown->value = "nullptr";
    else if (offset < UINT32_MAX &&
             die_follow(pointer.info, &pointer.die, DW_AT_containing_type, &owner.die) &&
             type_member_at(type_define(owner), offset, &member) && member.bit_offset == 8 * offset)
        out->shown->value = arena_format(out->arena, "&%s::%s", type_name(owner), member.name);
    return out->shown->value;
}

/* Such as a pointer to a member function, or a decimal float: its first bytes, as one number in
 * hex. */
static enum missing describe_opaque(struct description *out, const struct typed_value *value,
                                    uint64_t size)
{
    struct byte_format format = value_frame_format(value->frame);
    uint8_t bytes[16];
    enum missing missing = size > sizeof bytes ? MISSING_TYPE : value_read(value, bytes, size);

    if (missing)
        return missing;
    struct typed_number number =
        number_from_bytes((struct number_type){(uint8_t)size}, bytes, format);
    out->shown->value = arena_format(out->arena, "0x%.0" PRIx64 "%0*" PRIx64, number.high,
                                     number.high ? 16 : 1, number.low);
    return NOT_MISSING;
}

void describe_scalar(struct description *out, const struct typed_value *value)
{
    enum type_kind kind = type_kind(value->type);
    uint64_t size;

    if (!type_size(value->type, &size))
        describe_missing(out, MISSING_TYPE);
    else if (!size || (kind == TYPE_MEMBER_POINTER && describe_member_pointer(out, value, size)))
        return; /* Rust's unit has no value */
    else if (kind == TYPE_FLOAT || kind == TYPE_COMPLEX)
        describe_missing(out, describe_float(out, value, size));
    else if (kind != TYPE_INTEGER && kind != TYPE_ENUM && kind != TYPE_BOOLEAN)
        describe_missing(out, describe_opaque(out, value, size));
    else
        describe_missing(out,
                         (size > 8 ? describe_wide_integer : describe_integer)(out, value, size));
}
