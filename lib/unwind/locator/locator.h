/* The return-address locator: reads a function's own instructions to learn where its return address
 * is at one pc, and how large its frame is there. It declines rather than guess. */
#pragma once

#include "lib/unwind/locator/trace.h"

bool locator_row(struct code *code, struct position position, struct row *row);

/* Only what can be proved from the position itself to a return, with no call between. */
bool locator_proven_row(struct code *code, struct position position, struct row *row);

enum reach { REACH_NO, REACH_UNKNOWN, REACH_YES };

/* Can a call to `target` have led to the position, with no further call between? If so, `row` may
 * be filled in, and `has_row` says whether it is. */
enum reach locator_reach(struct code *code, uint64_t target, struct position position,
                         struct row *row, bool *has_row);

/* Where a call really goes, past any PLT entry; 0 if that cannot be told. */
uint64_t locator_call_target(struct code *code, const struct instruction *call);

/* True if straight-line code from `start` makes the call that returns to the address. */
bool locator_calls_directly(struct code *code, uint64_t start, uint64_t return_address);
