/* V8's heap objects: their types, arrays and properties. */
#include "lib/runtimes/node/v8.h"

#include <sys/param.h>

enum {
    MAP_FIRST_PROPERTY = 9,
    MAP_TYPE = 12,
    MAP_DESCRIPTORS = 40,
    ARRAY_LENGTH = 8,
    MAX_ARRAY_SIZE = 16 << 20,
};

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

int v8_type_of(const struct v8 *v8, uint64_t value)
{
    uint64_t map = map_of(v8, value);
    return v8_is_object(v8_field(v8, map, 0)) ? (int)v8_small_field(v8, map, MAP_TYPE, 2) : -1;
}

bool v8_is(const struct v8 *v8, uint64_t value, enum v8_type type)
{
    return v8_type_of(v8, value) == v8->types[type];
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
