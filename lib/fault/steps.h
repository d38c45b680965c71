/* The steps of a trail that lie within one frame. */
#pragma once

#include "lib/fault/names/spell.h"

enum { MAX_STEPS = 16 };

struct trail {
    struct inquest_trail_step steps[MAX_STEPS];
    size_t count;
    const char *target, *library_function;
    bool needs_proof; /* as the inquiry's; only a place that still holds the value is then a step */
    bool has_tie;     /* the way has met a sum of which either part could be the pointer */
    bool is_tie_proven; /* and has since come to something of a pointer's type */
};

static inline bool step_is_same(const struct inquest_trail_step *step, const char *function,
                                const char *expression)
{
    return strcmp(step->function, function) == 0 && strcmp(step->expression, expression) == 0;
}

/* Adds the frame's steps. Returns the end of the way if that is an argument of the function; its
 * term is NULL otherwise. */
struct way steps_add(const struct naming_context *context, struct trail *trail);

/* What the faulting instruction was to read or write. NULL if it has no name. */
const char *steps_target(const struct naming_context *context, unsigned size);
