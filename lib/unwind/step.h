/* One step from a frame to its caller, and the methods that it tries. */
#pragma once

#include "lib/unwind/frame.h"

enum inquest_step frame_step(struct unwinder *unwinder, const struct frame *frame,
                             struct frame *caller);

/* The same, without the methods that guess: for checking where a guess leads. */
enum inquest_step frame_step_surely(struct unwinder *unwinder, const struct frame *frame,
                                    struct frame *caller);

/* A method sets `caller->trust`, or gives INQUEST_STEP_NO_UNWIND_INFO if it does not apply. */
typedef enum inquest_step step_method(struct unwinder *unwinder, const struct frame *frame,
                                      struct frame *caller);

step_method step_by_signal_frame, step_by_cfi, step_by_exidx, step_at_thread_start,
    step_by_wild_call, step_by_code_analysis, step_by_injected_call, step_by_link_register,
    step_by_frame_pointer, step_by_scan;

/* Does the frame's record hold the same impossible return address as `caller`, and lead on to a
 * sound one? The address has then been overwritten, rather than looked for in the wrong place. */
bool frame_pointers_pass_bad_return(struct unwinder *unwinder, const struct frame *frame,
                                    const struct frame *caller);
