/* Follows every path through a function on the symbolic machine, in one of two directions. */
#pragma once

#include "lib/unwind/locator/code.h"
#include "lib/unwind/locator/machine.h"

/* Where a frame is: about to run the instruction at `pc`, or inside the call that returns there. */
struct position {
    uint64_t pc;
    bool in_call;
};

static const struct function_bounds UNBOUNDED = {0};

/* What a run from a supposed entry has found. */
struct entry_trace {
    bool reached;
    struct machine machine; /* at the position: what holds on every path to it */
    bool impossible;        /* no function could start here */
    bool convincing;        /* it has returned or called as a function does */
    bool incomplete;        /* some path led where it could not be followed */
};

/* From a function's entry to the position. `block` is where the straight-line code that holds the
 * position starts; if it is given, and no visible jump leads there, it is taken for a case of a
 * jump table or for a landing pad. */
void trace_from_entry(struct code *code, uint64_t entry, const struct function_bounds *bounds,
                      struct position position, uint64_t block, struct entry_trace *result);

/* From the position to a return. Without calls on the way this is a proof; with them, it trusts
 * that each of them comes back. */
bool trace_to_return(struct code *code, const struct function_bounds *bounds,
                     struct position position, bool through_calls, struct row *row);

/* True if the code from an address on does nothing but end the thread, as in clone. */
bool trace_to_thread_exit(struct code *code, uint64_t address);
