/* A walk up one thread's stack. */
#pragma once

#include "lib/unwind/frame.h"

enum { MAX_STACK_SWITCHES = 64 };

struct inquest_cursor {
    struct unwinder *unwinder;
    struct frame frames[2], *frame; /* the other is room for its caller */
    uint64_t depth;
    /* The stretches of stack that have been walked; the last is still growing. */
    struct stretch {
        uint64_t low, high;
    } stretches[MAX_STACK_SWITCHES];
    size_t stretch_count;
    unsigned standstill; /* steps in a row that left the stack pointer where it was */
};

void cursor_init(struct inquest_cursor *cursor, struct unwinder *unwinder,
                 const struct thread_note *thread);
