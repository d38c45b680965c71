/* What a function was given, by what its caller's DWARF says that the call passed. */
#pragma once

#include "lib/values/evaluate.h"

struct passed_argument {
    unsigned reg;          /* the DWARF number of the register that it came in */
    bool is_pointee;       /* what that register pointed to */
    const void *parameter; /* or else, for one that gcc did not pass at all: its DIE's address */
};

/* False unless the caller's call is known to be the one that entered the frame. */
bool frame_entry_value(struct value_frame *frame, const struct passed_argument *wanted,
                       struct typed_number *value);
