/* Shortens UTF-8 text without splitting a character. */
#pragma once

#include <string.h>

/* How much of a UTF-8 text fits in `limit` bytes, cut between characters. 0 for NULL. */
static inline size_t clipped_length(const char *text, size_t limit)
{
    size_t length = text ? strnlen(text, limit) : 0;

    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}
