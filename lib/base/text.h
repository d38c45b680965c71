/* Questions about C strings that the C library has no call for. */
#pragma once

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The first of the prefixes that the text starts with, or NULL. The list ends with NULL. */
static inline const char *text_find_prefix(const char *text, const char *const *prefixes)
{
    while (*prefixes && !text_starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

/* As strstr(), but the last occurrence. */
static inline const char *text_find_last(const char *text, const char *part)
{
    const char *last = NULL;

    for (; (text = strstr(text, part)); text++)
        last = text;
    return last;
}

static inline bool is_identifier_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}
