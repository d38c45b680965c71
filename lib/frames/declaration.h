/* What DWARF says of the function that a frame is in. Each answer is worked out once, and kept in
 * the name cache, so that a later run need not open the DWARF. Addresses are link-time. */
#pragma once

#include "lib/frames/model.h"

enum { MAX_STRETCHES = 16 };

/* A function with code at an address: the outermost there, or one inlined `depth` calls down. */
struct function_place {
    struct image *image;
    uint64_t address;
    size_t depth;
};

/* The image is NULL if the frame has none. */
struct function_place function_place_of(struct frame_model *model,
                                        const struct inquest_named_frame *frame);

/* Where each stretch of an inlined call's code starts. With MAX_STRETCHES, there may be more. */
struct stretches {
    const uint64_t *starts;
    size_t count;
};

struct declaration {
    bool is_known;
    bool is_noreturn;
    bool is_variadic;
    bool takes_text;
    size_t argument_count; /* not counting those that only an ellipsis stands for */
    struct stretches inlined_code;
};

struct declaration declaration_at(struct function_place place);

/* Is `test` true of a call from another place in the source, within the unit, at which the same
 * function was inlined? False may only mean that the search was cut short. */
bool any_other_inlining(struct function_place place,
                        bool (*test)(const void *context, struct stretches code),
                        const void *context);
