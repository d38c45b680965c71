#include "lib/base/utf8.h"

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATES = 0x400, REPLACEMENT = 0xfffd };

static char *put_utf8(char *at, uint32_t code)
{
    if (!code || code > 0x10ffff || code - HIGH_SURROGATE < 2 * SURROGATES)
        code = REPLACEMENT;
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *at++ = (char)(following ? 0xff80u >> following | code >> 6 * following : code);
    while (following-- > 0)
        *at++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    return at;
}

char *utf8_from_units(struct arena *arena, struct bytes units, size_t width)
{
    enum { LONGEST_CHARACTER = 4 };
    char *text = arena_allocate(arena, bytes_left(&units) / width + 1, LONGEST_CHARACTER);

    for (char *at = text; at && bytes_left(&units) >= width;) {
        uint32_t code = (uint32_t)bytes_unsigned(&units, width);
        if (width == 2 && code - HIGH_SURROGATE < SURROGATES &&
            bytes_at(units, 0, 2) - LOW_SURROGATE < SURROGATES)
            code = 0x10000 + code % SURROGATES * SURROGATES + bytes_u16(&units) % SURROGATES;
        at = put_utf8(at, code);
    }
    return text;
}
