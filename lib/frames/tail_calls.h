/* The functions that lie between a frame and its caller, but left by a jump and so have no frame.
 *
 * The caller's call site names the function that it called. If that is not the frame's, every chain
 * of tail calls from it is followed, and the answer is the only one that leads to the frame's. Only
 * files are consulted, never the process's memory, so that a stored report gets the same answer. */
#pragma once

#include "lib/frames/linking.h"
#include "lib/frames/symbolize.h"

enum { MAX_TAIL_CALL_FRAMES = 32 };

struct tail_call {
    struct code_place jump;
    struct inquest_location location; /* without file or line, if it has several such jumps */
};

struct tail_calls {
    struct tail_call frames[MAX_TAIL_CALL_FRAMES]; /* innermost first, inlined calls included */
    size_t count;
};

/* `places` are a frame's and its caller's. Finds none unless they are certain. */
void tail_calls_between(const struct linked_images *images, const struct code_place places[2],
                        struct tail_calls *found);

/* Can the function's own tail calls lead back into it? True too if that is unknown. */
bool function_may_reenter_itself(struct code_place place);

/* Was the frame's function entered by its caller's call, with no tail call in between? Only then do
 * the call site's arguments say what the function was given. */
bool call_is_direct(const struct code_place places[2]);
