/* How each well-known library ends a process, and where it keeps its last words. */
#pragma once

#include "lib/base/known_code.h"
#include "lib/triage/libraries/text_place.h"

/* How much of a pattern's group is the detail. A literal is a string in the calling code's module.
 */
enum detail_kind {
    DETAIL_WHOLE,
    DETAIL_LITERAL_START, /* the literal that it starts with: nothing else marks where that ends */
    DETAIL_IF_LITERAL,    /* all of it if it is a literal; otherwise the form does not match */
};

/* A kind of message that has a cause of its own. */
struct message_form {
    /* An extended regular expression. Its first group, if any, becomes the verdict's `detail`, so
     * must hold nothing that varies between runs. */
    const char *pattern;
    const char *cause;
    enum detail_kind detail;
};

struct ending {
    enum library library;
    /* One must be among the innermost frames. If NULL, the library must have raised the signal;
     * LIBRARY_NONE then stands for code with no name. */
    const char *const *functions;
    const char *cause;                /* if NULL, the row counts only if it yields a text */
    const char *subject;              /* of the summary's sentence */
    struct text_place places[3];      /* the first that yields a text decides */
    const struct message_form *forms; /* the first that matches decides; end with a zeroed one */
};

/* The first row that yields a text with no gaps decides. If none does, the first with gaps does, or
 * else the last that has a cause. */
extern const struct ending endings[];
extern const size_t ending_count;

/* The ways in which those libraries name a place in the source. The list ends with a zeroed one. */
struct location_form {
    const char *file, *line; /* patterns, whose first groups are those */
};
extern const struct location_form location_forms[];
