/* What DWARF says of a frame's place in the code. Call this within dwarf_try(). */
#pragma once

#include "lib/dwarf/variables.h"
#include "lib/frames/model.h"

/* Worked out once, for all frames that are there. */
struct value_site {
    struct unit *unit;
    uint64_t address;          /* the lookup address, as linked */
    Dwarf_Die function, scope; /* the machine frame's, and its own: an inlined call, or the same */
    Dwarf_Die block;           /* the innermost that holds the address */
    uint64_t entry, body;      /* where the function starts, and where its prologue ends */
    bool is_by_gcc;
    struct location frame_base;
    struct placed_variable {
        struct variable variable;
        struct type type;
        struct location location;
    } * variables;
    size_t variable_count;

    /* For entry values: the call that is made here, and the last callee that it was checked for. */
    bool is_call_sought, is_callee_direct;
    Dwarf_Die call;
    const struct value_site *callee;
};

/* NULL if no DWARF describes the frame. */
struct value_site *value_site_get(struct frame_model *model,
                                  const struct inquest_named_frame *named);
