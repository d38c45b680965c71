#include "report/strict_json.h"

#include <ctype.h>
#include <stdbool.h>

static int end_of_ascii(const char *text, int at, int size)
{
    while (at < size && isascii(text[at]))
        at++;
    return at;
}

static int end_of_string(const char *text, int at, int size)
{
    while (at < size && text[at] != '"')
        at += text[at] == '\\' && at + 1 < size ? 2 : 1;
    return at;
}

/* A byte outside ASCII is in a string, or an error in any mode. So the tokener need not be strict
 * from there to the closing quote. */
json_object *json_parse_strictly(json_tokener *tokener, const char *text, int size)
{
    int flags = tokener->flags, start = 0, end = 0;
    json_object *value;

    do {
        start = end;
        bool strict = start == size || isascii(text[start]);
        end = strict ? end_of_ascii(text, start, size) : end_of_string(text, start, size);
        json_tokener_set_flags(tokener, strict ? flags : flags & ~JSON_TOKENER_STRICT);
        value = json_tokener_parse_ex(tokener, text + start, end - start);
    } while (end < size && json_tokener_get_error(tokener) == json_tokener_continue);

    json_tokener_set_flags(tokener, flags);
    tokener->char_offset += start;
    if (value && end < size && flags != STRICT_JSON_SEQUENCE) {
        json_object_put(value);
        tokener->err = json_tokener_error_parse_unexpected;
        return NULL;
    }
    return value;
}
