/* A walk up one thread's stack. */
#pragma once

#include "lib/unwind/frame.h"

enum { KEPT_STRETCHES = 64 };

struct inquest_cursor {
    struct unwinder *unwinder;
    struct frame frames[2], *frame; /* the other is room for its caller */
    uint64_t depth;
    uint64_t first_sp;
    /* The stretch of stack that is being walked, and a ring of the latest before it. */
    struct stretch {
        uint64_t low, high;
    } stretch, earlier[KEPT_STRETCHES];
    uint64_t earlier_count;
    /* Steps that led down, and where the last whose number was a power of two landed. */
    uint64_t descents, landmark;
    unsigned standstill; /* steps in a row that left the stack pointer where it was */
};

/* Sets its `runtimes`, as the first walk does. */
void unwinder_find_runtimes(struct unwinder *unwinder);

void cursor_init(struct inquest_cursor *cursor, struct unwinder *unwinder,
                 const struct thread_note *thread);
void cursor_init_at(struct inquest_cursor *cursor, struct unwinder *unwinder,
                    const struct frame *frame);
enum inquest_step cursor_step(struct inquest_cursor *cursor);

struct inquest_frame cursor_frame(const struct inquest_cursor *cursor);
/* By its DWARF number. False if the value is lost in this frame. */
bool cursor_register(const struct inquest_cursor *cursor, unsigned number, uint64_t *value);
