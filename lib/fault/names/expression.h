/* An expression as the programmer would write it, built from the inside out by the types. */
#pragma once

#include "lib/dwarf/types.h"

enum { MAX_EXPRESSION_SIZE = 240, MAX_INDEXES = 3 };

struct expression {
    char text[MAX_EXPRESSION_SIZE];
    struct type type;
    bool is_current; /* it has the value in the frame as that now is */
    bool is_rust;
    /* The text ends at an object of a library's, and the type is of some part of that. */
    enum { INSIDE_NOTHING, INSIDE_OPAQUE, INSIDE_POINTER, INSIDE_ARRAY } inside;
    /* What is still to be written for the last step: the text is of a pointer to the object. */
    bool is_behind_pointer;
};

/* The distance from an object, or from what a pointer points to, to some bytes. */
struct displacement {
    int64_t offset;
    size_t index_count;
    struct subscript {
        uint64_t scale;
        const char *text;
    } indexes[MAX_INDEXES];
    unsigned size;
    /* The bytes must be one whole pointer or number. Else they may be any part of anything. */
    enum { WANTS_ANYTHING, WANTS_NUMBER, WANTS_POINTER } wants;
};

/* False if it is too long. */
bool expression_append(struct expression *expression, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Each moves to the bytes, and returns false if the types do not have such a part there. */
bool expression_select(struct expression *object, struct displacement displacement);
bool expression_dereference(struct expression *pointer, struct displacement displacement);

/* Writes out what is pending. */
bool expression_finish(struct expression *expression);
