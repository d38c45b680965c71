#include "lib/triage/text_layout.h"

#include "lib/base/utf8.h"

#include <ctype.h>
#include <sys/param.h>

enum { MAX_LENGTH = 1 << 24, MAX_BASES = 16 };

const char *counted_text(const struct triage *triage, uint64_t address, uint64_t length)
{
    const char *text = length <= MAX_LENGTH ? triage_text(triage, address, length) : NULL;

    for (uint64_t at = text ? strlen(text) : length; at < MIN(length, MAX_MESSAGE_SIZE); at++)
        if (!isspace((int)triage_number(triage, address + at, 1)))
            return NULL;
    return text;
}

const char *libcxx_string_text(const struct triage *triage, uint64_t address)
{
    /* The first bit says whether the text is elsewhere. If not, the rest of its byte is a length.
     */
    bool is_big_endian = triage->snapshot->space.format.big_endian;
    uint64_t first = triage_number(triage, address, 1), size = triage->word_size;
    bool is_long = first & (is_big_endian ? 0x80 : 1);
    uint64_t length = is_long ? triage_word(triage, address + size) : first >> !is_big_endian,
             text = is_long ? triage_word(triage, address + 2 * size) : address + 1;

    return length && (is_long || length < 3 * size - 1) &&
                   triage_number(triage, text + length - 1, 1) &&
                   !triage_number(triage, text + length, 1)
               ? triage_text(triage, text, length)
               : NULL;
}

static const char *utf16_text(const struct triage *triage, uint64_t address, uint64_t count)
{
    uint8_t units[2 * MAX_MESSAGE_SIZE];
    size_t size = 2 * MIN(count, MAX_MESSAGE_SIZE);
    struct bytes text = bytes_over(units, size, triage->snapshot->space.format);

    if (memory_read(triage->modules, address, units, size) != size)
        return NULL;
    size_t end = 0;
    for (size_t at = 0; at < size; at += 2) {
        uint64_t unit = bytes_at(text, at, 2);
        if (unit < ' ' && !isspace((int)unit))
            return NULL;
        end = unit > ' ' ? at + 2 : end;
    }
    return end ? utf8_from_units(triage->arena, bytes_take(&text, end), 2) : NULL;
}

/* Both start with a pointer to a header, which starts with a count of references and is followed
 * by the characters. Qt 5 has the length and the header's size in the header. Qt 6 has a pointer to
 * the characters, and the length, in the string itself. */
const char *qstring_text(const struct triage *triage, uint64_t string)
{
    enum { MAX_QT6_HEADER = 16 };
    uint64_t size = triage->word_size, header = triage_word(triage, string);
    uint64_t characters = triage_word(triage, string + size), qt5_header = 2 * size + 8;

    if (!triage_is_writable(triage, header) || triage_number(triage, header, 4) - 1 > UINT8_MAX)
        return NULL;
    if (characters - header <= MAX_QT6_HEADER)
        return utf16_text(triage, characters, triage_word(triage, string + 2 * size));
    if (triage_word(triage, header + qt5_header - size) == qt5_header)
        return utf16_text(triage, header + qt5_header, triage_number(triage, header + 4, 4));
    return NULL;
}

/* A length, then a pointer. */
static const char *d_string(const struct triage *triage, uint64_t address)
{
    return counted_text(triage, triage_word(triage, address + triage->word_size),
                        triage_word(triage, address));
}

/* An object's first word points at its vtable, whose first word points at its ClassInfo. */
const char *d_throwable_text(const struct triage *triage, uint64_t object)
{
    enum { MESSAGE_WORD = 2, CLASS_NAME_WORD = 4, CLASS_BASE_WORD = 10 };
    uint64_t size = triage->word_size, class = triage_word(triage, triage_word(triage, object));
    const char *own_name = d_string(triage, class + CLASS_NAME_WORD * size), *name = own_name;

    for (int i = 0; name && strcmp(name, "object.Throwable") != 0; i++) {
        class = triage_word(triage, class + CLASS_BASE_WORD * size);
        name = i < MAX_BASES ? d_string(triage, class + CLASS_NAME_WORD * size) : NULL;
    }
    if (!name)
        return NULL;
    const char *message = d_string(triage, object + MESSAGE_WORD * size);
    return message ? arena_format(triage->arena, "%s: %s", own_name, message) : own_name;
}

/* The message has been freed by the time of the abort. That may overwrite its first word, which the
 * format then supplies, or all of it. So it counts only if it goes on as its format does. */
const char *postgresql_panic_text(const struct triage *triage, uint64_t error)
{
    enum { PANIC = 23, HEADER_SIZE = 8, MESSAGE_WORD = 6, FORMAT_WORD = 12 };
    uint64_t size = triage->word_size, words = error + HEADER_SIZE;
    uint64_t literal = triage_word(triage, words + FORMAT_WORD * size);

    if (triage_number(triage, error, 4) != PANIC || triage_is_writable(triage, literal))
        return NULL;
    const char *format = triage_text(triage, literal, MAX_MESSAGE_SIZE);
    const char *rest = triage_text(triage, triage_word(triage, words + MESSAGE_WORD * size) + size,
                                   MAX_MESSAGE_SIZE);
    size_t constant = format ? strcspn(format, "%") : 0;
    if (!rest || constant <= size || strncmp(rest, format + size, constant - size) != 0)
        return format;
    return arena_format(triage->arena, "%.*s%s", (int)size, format, rest);
}
