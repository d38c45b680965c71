/* Finds a well-known library's functions among the innermost frames. */
#pragma once

#include "lib/base/known_code.h"
#include "lib/triage/triage.h"

/* Searches `depth` machine frames, with the calls inlined into them, and stops at a guessed one.
 * Returns how many machine frames from `first` the innermost match is, or -1.
 *
 * The names are whole ones, as function_is() takes them, and end with NULL. A function of the
 * program's own that has such a name does not count, if its module or source file shows that. With
 * `names` NULL, any frame of the library counts, even a nameless one. */
int frames_find_known(const struct triage *triage, const struct thread_frames *thread,
                      const struct inquest_frame *first, size_t depth, enum library library,
                      const char *const *names);

/* These start at the first fault, so the result is an index into `triage->frames`. */
#define TRIAGE_FIND_FUNCTION(triage, depth, library, ...)                          \
    frames_find_known(triage, (triage)->crashed, (triage)->frames, depth, library, \
                      WORDS(__VA_ARGS__))
#define TRIAGE_FIND_LIBRARY(triage, depth, library) \
    frames_find_known(triage, (triage)->crashed, (triage)->frames, depth, library, NULL)

enum library frame_library(const struct triage *triage, const struct inquest_named_frame *frame);

/* The innermost frame, from the one at `index` outward, that is in neither the library nor the C
 * library. NULL if there is none. */
const struct inquest_named_frame *frame_outside(const struct triage *triage, size_t index,
                                                enum library library);
