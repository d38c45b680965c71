/* A frame's registers, CFA and scopes. None is kept: each is worked out when it is asked for, so a
 * report that shows no values pays nothing for them. */
#pragma once

#include "lib/dwarf/scopes.h"
#include "lib/frames/model.h"

/* A cursor at the frame, until the next call of any function here. NULL for a frame that was found
 * by scanning, or beyond one: its registers are guesses too. */
const struct inquest_cursor *frame_state_cursor(struct frame_model *model,
                                                const struct inquest_named_frame *frame);

/* As inquest_frame_register() and inquest_frame_cfa(). */
bool frame_state_register(struct frame_model *model, const struct inquest_named_frame *frame,
                          unsigned number, struct inquest_value *value);
bool frame_state_cfa(struct frame_model *model, const struct inquest_named_frame *frame,
                     uint64_t *cfa);

/* The call that the frame is in, or NULL. `return_address` gets a code pointer. */
const struct instruction *frame_state_call(struct frame_model *model,
                                           const struct inquest_named_frame *frame,
                                           uint64_t *return_address);

struct frame_scopes {
    struct unit *unit;
    uint64_t address;   /* the frame's lookup address, as linked */
    Dwarf_Die function; /* the machine frame's, which has the frame base */
    /* The frame's own function or inlined call, then the blocks in it that hold the address. */
    Dwarf_Die dies[MAX_SCOPES];
    size_t count;
};

/* False if no DWARF describes the frame, or it is not known which folded function it is of. */
bool frame_state_scopes(struct frame_model *model, const struct inquest_named_frame *frame,
                        struct frame_scopes *scopes);
