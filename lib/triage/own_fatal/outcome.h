/* What can become of control from some point in the code on. */
#pragma once

#include "lib/triage/triage.h"

enum { MAX_DEAD_ENDS = 32 };

/* Calls that are known not to come back: the addresses that they call, or that they return to. */
struct dead_ends {
    uint64_t targets[MAX_DEAD_ENDS], return_addresses[MAX_DEAD_ENDS];
    size_t count;
};

struct outcome {
    bool returns;
    bool is_unsure; /* a path went through a pointer, or was too long to follow */
    bool loops;     /* with a call in the loop, as an event loop has */
    bool calls;     /* something that comes back */
};

/* Adds what the paths from a code pointer lead to. The search ends at the first that returns. */
void outcome_explore(struct outcome *outcome, const struct triage *triage,
                     const struct dead_ends *dead_ends, uint64_t start);
