/* A stack as a sanitizer prints it. */
#pragma once

#include "lib/triage/triage.h"

enum { MAX_PRINTED_LINE = 2048 };

/* Copies a line without its colours and the spaces around it, and moves past it. Of one that is too
 * long, the middle is left out. */
bool sanitizer_next_line(const char **at, char line[MAX_PRINTED_LINE]);

/* Reads the frames that the text starts with. False if there are none. */
bool sanitizer_stack_read(const struct triage *triage, const char *text,
                          struct inquest_recorded_stack *stack);

/* Where such a stack starts in the crashed thread, as an index into `triage->frames`; or -1 if the
 * thread has gone on since. */
int sanitizer_stack_place(const struct triage *triage, const struct inquest_recorded_stack *stack);

/* The machine frames before this one are the sanitizer's. That is noted in the verdict where their
 * names do not show it, as when the runtime is linked in and stripped. */
void sanitizer_claim_frames(struct triage *triage, size_t count);
