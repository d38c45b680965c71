/* What a call was given, worked out from the instructions that made it and the registers that its
 * caller still has. It needs no debug information. `caller` is an index into `triage->frames`. */
#pragma once

#include "lib/triage/triage.h"

/* As frame_state_call(). */
const struct instruction *triage_call(const struct triage *triage, size_t caller,
                                      uint64_t *return_address);

/* An integer or pointer argument, counting from 0. False unless it is sure. The bits above an
 * argument that is narrower than a word mean nothing. */
bool triage_call_argument(const struct triage *triage, size_t caller, unsigned index,
                          uint64_t *value);
/* The text that an argument points to, or NULL. */
const char *triage_call_text(const struct triage *triage, size_t caller, unsigned index);

/* The first argument of the first call that the frame's function made, if it has kept a copy in a
 * register: as operator new keeps the size that it asked malloc() for. */
bool triage_first_call_argument(const struct triage *triage, size_t caller, uint64_t *value);
