/* The return-address locator: reads a function's own instructions to learn where its return address
 * is at one pc, and how large its frame is there. It declines rather than guess. */
#pragma once

#include "lib/unwind/locator/trace.h"

bool locator_row(struct code *code, struct position position, struct row *row);

/* The same, where the function's entry is known. */
bool locator_row_from_entry(struct code *code, uint64_t entry, struct position position,
                            struct row *row);

/* Can a call to `target` have led to the position, with no further call between? */
enum reach { REACH_NO, REACH_UNKNOWN, REACH_YES };
enum reach locator_reach(struct code *code, uint64_t target, struct position position);

/* Where a call really goes, past any PLT entry; 0 if that cannot be told. */
uint64_t locator_call_target(struct code *code, const struct instruction *call);

/* True if straight-line code from `start` makes the call that returns to the address. */
bool locator_calls_directly(struct code *code, uint64_t start, uint64_t return_address);
