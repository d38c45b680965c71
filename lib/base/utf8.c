#include "lib/base/utf8.h"

#include <unistr.h>

enum { LONGEST_CHARACTER = 4, REPLACEMENT = 0xfffd };

static ucs4_t take_character(struct bytes *units, size_t width)
{
    ucs4_t character = (ucs4_t)bytes_unsigned(units, width);
    uint16_t pair[] = {(uint16_t)character, (uint16_t)bytes_at(*units, 0, 2)};

    if (width == 2 && u16_mbtouc(&character, pair, 2) == 2 && character != REPLACEMENT)
        bytes_skip(units, 2);
    return character ?: REPLACEMENT;
}

char *utf8_from_units(struct arena *arena, struct bytes units, size_t width)
{
    uint8_t *text = arena_allocate(arena, bytes_left(&units) / width + 1, LONGEST_CHARACTER);

    for (uint8_t *at = text; at && bytes_left(&units) >= width;) {
        int size = u8_uctomb(at, take_character(&units, width), LONGEST_CHARACTER);
        at += size > 0 ? size : u8_uctomb(at, REPLACEMENT, LONGEST_CHARACTER);
    }
    return (char *)text;
}

bool text_is_utf8(const char *text)
{
    return !u8_check((const uint8_t *)text, strlen(text));
}
