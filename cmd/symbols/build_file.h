/* What a binary or debug file holds of its build. `inquest symbols` and the collector judge files
 * by this alone, so that they agree on which are worth sending. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

#include <string.h>

enum { MAX_BUILD_ID_LENGTH = 128 };

typedef char build_id_string[MAX_BUILD_ID_LENGTH + 1];

enum build_contents {
    HAS_CODE = 1,
    HAS_SYMBOLS = 2,
    HAS_DWARF = 4,
    HAS_WHOLE_DWARF = 8, /* none of it has been moved to a dwz file */
    ALL_CONTENTS = 15,
};

struct build_file {
    build_id_string id;
    build_id_string supplement; /* the build-id of its dwz file; empty if it needs none */
    unsigned contents;
};

/* The length of the build-id that the text starts with; 0 if it starts with none. */
static inline size_t build_id_length(const char *text)
{
    size_t length = strspn(text, "0123456789abcdef");

    return length >= 4 && length <= MAX_BUILD_ID_LENGTH && length % 2 == 0 ? length : 0;
}

static inline bool is_build_id(const char *text)
{
    return text && *text && !text[build_id_length(text)];
}

/* ["code", "symbols", "dwarf", "whole-dwarf"], and back. */
json_object *build_contents_to_json(unsigned contents);
unsigned build_contents_from_json(json_object *words);
