/* What a call was given, worked out from the instructions that made it and the registers that its
 * caller still has. It needs no debug information. `caller` is an index into `triage->frames`. */
#pragma once

#include "lib/triage/triage.h"

/* A general register as it was in one of `triage->frames`. False if its value there is lost. */
bool triage_register(const struct triage *triage, size_t index, unsigned number, uint64_t *value);
/* By symbols, or else by .eh_frame. All addresses are code pointers. */
struct function_bounds triage_function_bounds(const struct triage *triage, uint64_t pointer);

/* As frame_state_call(). */
const struct instruction *triage_call(const struct triage *triage, size_t caller,
                                      uint64_t *return_address);

/* An integer or pointer argument, counting from 0. False unless it is sure. The bits above an
 * argument that is narrower than a word mean nothing. */
bool triage_call_argument(const struct triage *triage, size_t caller, unsigned index,
                          uint64_t *value);
/* The text that an argument points to, or NULL. */
const char *triage_call_text(const struct triage *triage, size_t caller, unsigned index);

/* The code pointers of the calls that the frame surely made just before its present one, with no
 * branch between. The latest comes first. Returns their count. */
size_t triage_earlier_calls(const struct triage *triage, size_t caller, uint64_t *calls,
                            size_t limit);
/* An argument that was passed in a register to one of those, or with an `earlier` of 0, to the
 * present call. */
bool triage_register_argument(const struct triage *triage, size_t caller, uint64_t earlier,
                              unsigned index, uint64_t *value);
