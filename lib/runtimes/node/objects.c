/* V8's heap objects: their types, arrays, strings and properties. */
#include "lib/base/utf8.h"
#include "lib/runtimes/node/v8.h"

#include <sys/param.h>

enum {
    MAP_FIRST_PROPERTY = 9,
    MAP_TYPE = 12,
    MAP_DESCRIPTORS = 40,
    ARRAY_LENGTH = 8,
    MAX_ARRAY_SIZE = 16 << 20,

    /* A string's type is a set of bits. */
    FIRST_NON_STRING = 128,
    STRING_FORM = 7,
    STRING_IS_LATIN1 = 8,
    STRING_IS_UNCACHED = 16,
    STRING_LENGTH = 12,
    STRING_FIRST = 16,
    STRING_SECOND = 24,
    MAX_TEXT_LENGTH = 1024,
    MAX_STRING_DEPTH = 256,
    UNITS_AT_ONCE = 2048,
};

enum string_form { FLAT = 0, JOINED = 1, EXTERNAL = 2, SLICED = 3, THIN = 5 };

uint64_t v8_small_field(const struct v8 *v8, uint64_t object, uint64_t offset, size_t size)
{
    return v8_is_object(object) ? runtime_number(&v8->runtime, object - 1 + offset, size) : 0;
}

uint64_t v8_field(const struct v8 *v8, uint64_t object, uint64_t offset)
{
    return v8_small_field(v8, object, offset, V8_WORD);
}

static uint64_t map_of(const struct v8 *v8, uint64_t object)
{
    uint64_t map = v8_field(v8, object, 0);

    /* An object that the collector has just moved starts with its new address, untagged. */
    return map && !v8_is_object(map) ? v8_field(v8, map + 1, 0) : map;
}

/* -1 if it is no object. */
static int type_of(const struct v8 *v8, uint64_t value)
{
    uint64_t map = map_of(v8, value);
    return v8_is_object(v8_field(v8, map, 0)) ? (int)v8_small_field(v8, map, MAP_TYPE, 2) : -1;
}

bool v8_is(const struct v8 *v8, uint64_t value, enum v8_type type)
{
    return type_of(v8, value) == v8->types[type];
}

static uint64_t array_length(const struct v8 *v8, uint64_t array)
{
    return v8_field(v8, array, ARRAY_LENGTH) >> 32;
}

uint64_t v8_element(const struct v8 *v8, uint64_t array, uint64_t index)
{
    return index < array_length(v8, array) ? v8_field(v8, array, V8_ARRAY_HEADER + index * V8_WORD)
                                           : 0;
}

bool v8_spend(struct v8 *v8, uint64_t size)
{
    v8->bytes_left -= MIN(size, v8->bytes_left);
    return v8->bytes_left;
}

struct bytes v8_read_array(struct v8 *v8, uint64_t array, uint64_t header, void **copy)
{
    struct unwinder *unwinder = v8->runtime.unwinder;
    uint64_t size = array_length(v8, array);

    *copy = size && size <= MAX_ARRAY_SIZE && v8_spend(v8, size) ? malloc(size) : NULL;
    if (!*copy || memory_read(unwinder->map, array - 1 + header, *copy, size) != size)
        return (struct bytes){.failed = true};
    return bytes_over(*copy, size, unwinder->space->format);
}

bool v8_is_string(const struct v8 *v8, uint64_t value)
{
    return (unsigned)type_of(v8, value) < FIRST_NON_STRING;
}

uint32_t v8_string_length(const struct v8 *v8, uint64_t string)
{
    return v8_is_string(v8, string) ? (uint32_t)v8_small_field(v8, string, STRING_LENGTH, 4) : 0;
}

static bool read_characters(struct v8 *v8, uint64_t characters, int type, uint32_t start,
                            uint32_t count, uint16_t *units)
{
    size_t width = type & STRING_IS_LATIN1 ? 1 : 2;
    uint8_t bytes[2 * UNITS_AT_ONCE];

    for (size_t done = 0, part; done < count; done += part) {
        part = MIN(count - done, UNITS_AT_ONCE);
        if (memory_read(v8->runtime.unwinder->map, characters + (start + done) * width, bytes,
                        part * width) != part * width)
            return false;
        for (size_t i = 0; i < part; i++)
            units[done + i] =
                (uint16_t)(width == 1 ? bytes[i] : bytes[2 * i] | bytes[2 * i + 1] << 8);
    }
    return true;
}

static bool read_units(struct v8 *v8, uint64_t string, uint32_t start, uint32_t count,
                       uint16_t *units, unsigned depth)
{
    enum { COST_OF_A_PART = 256 };

    if (!count)
        return true;
    if (depth > MAX_STRING_DEPTH || (uint64_t)start + count > v8_string_length(v8, string) ||
        !v8_spend(v8, count + COST_OF_A_PART))
        return false;
    int type = type_of(v8, string);
    if ((type & STRING_FORM) == FLAT)
        return read_characters(v8, string - 1 + STRING_FIRST, type, start, count, units);

    uint64_t first = v8_field(v8, string, STRING_FIRST);
    uint64_t second = v8_field(v8, string, STRING_SECOND);
    uint32_t skipped, taken;
    switch (type & STRING_FORM) {
    case EXTERNAL:
        return !(type & STRING_IS_UNCACHED) &&
               read_characters(v8, second, type, start, count, units);
    case SLICED:
        return read_units(v8, first, start + (uint32_t)v8_integer(second), count, units, depth + 1);
    case THIN:
        return read_units(v8, first, start, count, units, depth + 1);
    case JOINED:
        skipped = MIN(start, v8_string_length(v8, first));
        taken = MIN(count, v8_string_length(v8, first) - skipped);
        return read_units(v8, first, start, taken, units, depth + 1) &&
               read_units(v8, second, start - skipped, count - taken, units + taken, depth + 1);
    default:
        return false;
    }
}

bool v8_read_units(struct v8 *v8, uint64_t string, uint32_t start, uint32_t count, uint16_t *units)
{
    return read_units(v8, string, start, count, units, 0);
}

char *v8_text(struct v8 *v8, uint64_t string)
{
    struct byte_format host = {.big_endian = BYTE_ORDER == BIG_ENDIAN};
    uint32_t length = v8_string_length(v8, string);
    uint16_t units[MAX_TEXT_LENGTH];

    length = MIN(length, MAX_TEXT_LENGTH);
    if (!length || !v8_read_units(v8, string, 0, length, units))
        return NULL;
    return utf8_from_units(&v8->runtime.unwinder->arena,
                           bytes_over(units, length * sizeof *units, host), sizeof *units);
}

uint64_t v8_property_at(const struct v8 *v8, uint64_t object, uint64_t index)
{
    enum { MAP_SIZE = 8, MORE_PROPERTIES = 8 };
    uint64_t map = map_of(v8, object), first = v8_small_field(v8, map, MAP_FIRST_PROPERTY, 1);
    uint64_t within = v8_small_field(v8, map, MAP_SIZE, 1) - first;

    if (index < within)
        return v8_field(v8, object, (first + index) * V8_WORD);
    return v8_field(v8, v8_field(v8, object, MORE_PROPERTIES),
                    V8_ARRAY_HEADER + (index - within) * V8_WORD);
}

uint64_t v8_property(struct v8 *v8, uint64_t object, const char *name)
{
    /* A map's bits give the count of its descriptors. Each is a key, details and a value. */
    enum { MAP_BITS = 16, COUNT_SHIFT = 10, FIELD_MASK = 1023, SIZE = 3 * V8_WORD };
    enum { IS_ACCESSOR = 1, IS_IN_DESCRIPTOR = 32, INDEX_SHIFT = 19 };
    uint64_t map = map_of(v8, object), descriptors = v8_field(v8, map, MAP_DESCRIPTORS);
    uint64_t count = v8_small_field(v8, map, MAP_BITS, 4) >> COUNT_SHIFT & FIELD_MASK;

    for (uint64_t at = v8->layout->descriptors_header; count--; at += SIZE) {
        uint64_t key = v8_field(v8, descriptors, at);
        uint64_t details = v8_field(v8, descriptors, at + V8_WORD) >> 32;
        const char *text = v8_string_length(v8, key) == strlen(name) ? v8_text(v8, key) : NULL;
        if (text && strcmp(text, name) == 0 && !(details & (IS_ACCESSOR | IS_IN_DESCRIPTOR)))
            return v8_property_at(v8, object, details >> INDEX_SHIFT & FIELD_MASK);
    }
    return 0;
}
