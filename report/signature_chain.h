/* The functions of a stack that go into a signature. */
#pragma once

#include "report/frame.h"
#include "report/function_name.h"

enum { SIGNED_FRAMES = 3, MAX_CHAIN_LINKS = 24 };

/* Distinct functions, innermost first. */
struct chain {
    struct link {
        char token[MAX_PLAIN_NAME]; /* a plain name, or a build-id and an offset */
        struct frame frame;
        unsigned seen;
    } links[MAX_CHAIN_LINKS];
    size_t count;
    bool is_own; /* else the stack has no frame of the program's own, and these are libraries' */
};

/* If not, it is signed by its build-id and offset. */
bool frame_is_signed_by_name(const struct frame *frame);
/* Of a frame that has a function. */
void signed_name(const struct frame *frame, char name[MAX_PLAIN_NAME]);

/* What a Go closure's or a Java lambda's token leaves out of its name; "" for any other. */
const char *closure_number(const struct link *link);

/* Reads at most `limit` functions, from the frame at `first` outward. */
void chain_read(struct chain *chain, json_object *report, json_object *thread, size_t first,
                size_t limit);

/* Reads the thread's innermost JavaScript functions, whoever's they are. With none, the chain stays
 * as it was. */
void chain_read_scripts(struct chain *chain, json_object *report, json_object *thread);

/* For a stack overflow: reads the functions that recur, sorted. */
void chain_read_recursion(struct chain *chain, json_object *report, json_object *thread,
                          size_t first);

/* For a chain that starts in a managed runtime's program: finds the native function that faulted
 * beneath it. False if there is none, or it has no name. */
bool chain_find_faulting_function(json_object *report, const struct chain *chain,
                                  struct frame *found);
