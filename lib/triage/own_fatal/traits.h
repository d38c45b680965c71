/* What tells a function that exists to end the process from one that merely did. */
#pragma once

#include "lib/triage/own_fatal/outcome.h"

struct traits {
    bool cannot_return;
    /* The rest is only set with that. */
    bool loops;       /* or may: not all of its code could be followed */
    bool is_declared; /* as noreturn */
    bool is_shared;   /* called from several places in the source, or variadic */
    bool calls;       /* something that comes back, before it dies */
    bool takes_text;
};

/* Of a frame of the crashed thread, inlined or not. `caller` is the next one. */
struct traits traits_of(const struct triage *triage, const struct inquest_named_frame *frame,
                        const struct inquest_named_frame *caller,
                        const struct dead_ends *dead_ends);
