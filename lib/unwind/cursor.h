/* A walk up one thread's stack. */
#pragma once

#include "lib/unwind/frame.h"

enum { KEPT_RANGES = 64 };

struct inquest_cursor {
    struct unwinder *unwinder;
    struct frame frames[2], *frame; /* `frame` is one of the two; the other is for its caller */
    uint64_t depth;
    uint64_t first_sp;
    /* To detect loops: the range of stack pointers that is being walked, and a ring of earlier
     * ranges. */
    struct sp_range {
        uint64_t low, high;
    } range, earlier[KEPT_RANGES];
    uint64_t earlier_count;
    /* How many steps led down the stack, and the stack pointer after step 1, 2, 4, 8 and so on of
     * those. */
    uint64_t descents, checkpoint;
    unsigned steps_in_place; /* steps in a row that left the stack pointer where it was */
};

/* Sets the unwinder's `runtimes`, unless a walk has done so already. */
void unwinder_find_runtimes(struct unwinder *unwinder);

void cursor_init(struct inquest_cursor *cursor, struct unwinder *unwinder,
                 const struct thread_note *thread);
void cursor_init_at(struct inquest_cursor *cursor, struct unwinder *unwinder,
                    const struct frame *frame);
enum inquest_step cursor_step(struct inquest_cursor *cursor);

struct inquest_frame cursor_frame(const struct inquest_cursor *cursor);
/* By its DWARF number. False if the value is lost in this frame. */
bool cursor_register(const struct inquest_cursor *cursor, unsigned number, uint64_t *value);
