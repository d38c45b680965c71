/* The few ways in which libraries keep their last words, and how to read each. */
#pragma once

#include "lib/triage/calls/call_arguments.h"

/* Where to start, given the frame of the function by which the library died. */
enum text_origin {
    ORIGIN_NONE,
    ORIGIN_ARGUMENT, /* the function's argument of that `number`, from 0 */
    ORIGIN_OBJECT,   /* the global variable of that `name` */
    ORIGIN_VARIABLE, /* the pointer in the global variable of that `name` */
    /* A pointer that the function still needs, and so has in its frame or its registers. It counts
     * only if no other pointer there leads to another text that fits. With a `name`, the word
     * before it must point at that text. */
    ORIGIN_OWN_POINTER,
    ORIGIN_NEARBY_POINTER, /* the same, but its caller and its callees may have it too */
    ORIGIN_STATIC_POINTER, /* the same, in any of the innermost frames, to its module's own data */
    /* A buffer, of which `pattern` must match the start: in its frame or its callees', or in what a
     * function that has returned left beneath those. */
    ORIGIN_BUFFER,
    ORIGIN_DEAD_BUFFER,
};

/* What is at the end of the pointers. */
enum text_layout {
    LAYOUT_C_STRING,
    LAYOUT_FORMAT,        /* printf's, with its values in the arguments after it */
    LAYOUT_SLICE,         /* an argument that is a pointer and a length */
    LAYOUT_INNER_POINTER, /* an object, one of whose first members points at a buffer within it */
    LAYOUT_QSTRING,
    LAYOUT_POSTGRESQL_PANIC,
    LAYOUT_D_THROWABLE, /* read as "class: message" */
};

struct text_place {
    enum text_origin origin;
    unsigned number;
    const char *name;
    uint8_t member;     /* if not 0, go on through the pointer this many words into the object */
    uint8_t skip_words; /* then on by so many words */
    uint8_t skip_bytes; /* and bytes */
    enum text_layout layout;
    /* An extended regular expression that the text must match, or NULL. If it has a group, only the
     * first group is kept. */
    const char *pattern;
};

struct last_words {
    const char *text; /* NULL if none is sure */
    bool has_gaps;    /* as call_format() sets it */
};

/* `index` is into `triage->frames`. Only ORIGIN_ARGUMENT uses the `arguments`. */
struct last_words text_place_read(const struct triage *triage, const struct text_place *place,
                                  size_t index, const struct call_arguments *arguments);

/* What the pattern's first group matches, or the whole text if it has none. NULL if no match. */
const char *text_match(const struct triage *triage, const char *text, const char *pattern);
