/* The contents of strings, as UTF-8 where they are of wide characters. */
#include "lib/base/utf8.h"
#include "lib/dwarf/reference.h"
#include "lib/values/describe.h"

#include <sys/param.h>

enum { MAX_CHARACTERS = 200 };

size_t character_size(struct type type)
{
    static const char *const wide_names[] = {"wchar_t", "char16_t", "char32_t", "char8_t"};
    unsigned encoding = type_encoding(type);
    uint64_t size;

    if (type_kind(type) != TYPE_INTEGER || !type_size(type, &size) || size > 4 || !powerof2(size))
        return 0;
    if (encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char)
        return size;
    /* In C, the wide ones are typedefs of integers. */
    for (int depth = 0; type.die.addr && depth < MAX_ORIGINS; depth++) {
        const char *name = die_string(type.info, &type.die, DW_AT_name);
        for (size_t i = 0; name && i < LENGTH(wide_names); i++)
            if (strcmp(name, wide_names[i]) == 0)
                return size;
        type = type_of(type.info, type.die);
    }
    return 0;
}

/* `char` is text. Its signed and unsigned kin are as often bytes. */
enum text_kind text_kind_of(struct type character)
{
    return strstr(type_bare_name(character), "signed char") ? TEXT_IF_PRINTABLE : TEXT_C_STRING;
}

/* Narrow text stays as it is, but for zeros. */
static const char *to_text(struct arena *arena, struct bytes units, size_t width)
{
    char text[3 * MAX_CHARACTERS + 1], *at = text;

    if (width > 1)
        return utf8_from_units(arena, units, width);
    for (; units.at < units.end; units.at++)
        if (*units.at)
            *at++ = (char)*units.at;
        else
            at = stpcpy(at, "\ufffd");
    return arena_copy(arena, text, (size_t)(at - text));
}

static bool is_printable(const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (bytes[i] > '~' || (bytes[i] < ' ' && !strchr("\t\n\r", bytes[i])))
            return false;
    return count;
}

enum missing describe_text(struct description *out, const struct typed_value *first, size_t width,
                           uint64_t count, enum text_kind kind)
{
    /* In small steps, so as to read little past the end of a C string. */
    enum { STEP = 64 };
    struct byte_format format = value_frame_format(first->frame);
    uint8_t bytes[4 * (MAX_CHARACTERS + 1)];
    size_t size = 0, most = MIN(count, MAX_CHARACTERS + 1) * width;
    enum missing missing = NOT_MISSING;
    bool has_ended = false;

    while (size < most && !has_ended && !missing) {
        struct typed_value rest = value_part(first, first->type, size);
        size_t step = rest.is_in_memory ? roundup(STEP - rest.address % STEP, width) : width,
               end = MIN(most, size + step);
        missing = value_read(&rest, bytes + size, end - size);
        while (!missing && size < end &&
               !(has_ended = kind != TEXT_COUNTED && !bytes_decode(bytes + size, width, format)))
            size += width;
    }
    if (missing && (!size || !first->is_in_memory))
        return missing;
    if (kind == TEXT_IF_PRINTABLE && !is_printable(bytes, size))
        return MISSING_TYPE;
    out->shown->is_truncated = missing || size > MAX_CHARACTERS * width;
    out->shown->text =
        to_text(out->arena, bytes_over(bytes, MIN(size, MAX_CHARACTERS * width), format), width);
    return NOT_MISSING;
}
