/* The text of V8's strings, which may be made of other strings. */
#include "lib/base/utf8.h"
#include "lib/runtimes/node/v8.h"

#include <sys/param.h>

enum {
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

bool v8_is_string(const struct v8 *v8, uint64_t value)
{
    return (unsigned)v8_type_of(v8, value) < FIRST_NON_STRING;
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
    int type = v8_type_of(v8, string);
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
