/* Which frames of a stack get an excerpt of source, and how long a one. */
#pragma once

#include "report/render/excerpt.h"

struct excerpt_choice {
    struct excerpts *excerpts;
    json_object *stack;
    bool is_main;         /* the crashed or stuck thread */
    size_t first_index;   /* the frames before this only handled the fault */
    unsigned frames_left; /* of the program's innermost ones */
    unsigned lines_left;  /* that those may show above their own */
};

/* `stack` is a thread, a goroutine or a recorded stack. */
struct excerpt_choice excerpt_choice_start(struct excerpts *excerpts, json_object *stack);

/* Call it for each frame that is shown, innermost first. */
void excerpt_write_if_chosen(struct excerpt_choice *choice, const struct frame *frame);
