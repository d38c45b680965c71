/* What the parts of fault_explain() share. */
#pragma once

#include "lib/fault/fault.h"
#include "lib/fault/history/history.h"

struct inquiry {
    const struct fault_scene *scene;
    struct unwinder *unwinder;
    struct tracer tracer;
    struct table graphs; /* by entry */
    struct table views;  /* by address */
    struct inquest_fault *fault;

    /* The access: which of the scene's frames made it, and the history to ask of that frame. */
    size_t frame;
    struct history_request request;
    bool is_tail_call; /* by a function that has no frame left, and that `frame` called */
    bool needs_proof;  /* the bad value may not have come by the way that the instructions show */
};

/* Sets the access in the inquiry and its fault. False if there is none. */
bool access_find(struct inquiry *inquiry);

/* Sets the fault's register and operand, as far as a history of the access shows them. */
void operand_blame(struct inquiry *inquiry, const struct history *history,
                   struct inquest_fault *fault);

/* Sets the fault's address kind. `pointer` is what the address was computed from. */
void address_classify(struct inquiry *inquiry, uint64_t pointer);

/* The section of a module's binary that is loaded at the address, or NULL. */
const struct elf_section *fault_find_section(struct module_map *map, uint64_t address);

/* Sets the fault's target and trail. Call it within dwarf_try(). */
void trail_follow(struct inquiry *inquiry);

/* Frames, counted from the scene's first */

/* The frame's innermost named one; NULL if there is none, or it is a guess. */
const struct inquest_named_frame *inquiry_named_frame(const struct inquiry *inquiry, size_t frame);

/* The frame's pc as a code pointer, and its registers. False if there is no such frame. */
bool inquiry_read_frame(struct inquiry *inquiry, size_t frame, uint64_t *pc,
                        struct fact registers[REGISTER_COUNT]);

/* A request for the history of the frame up to its call, from its function's own entry. */
bool inquiry_request_call(struct inquiry *inquiry, size_t frame, struct history_request *request);

/* Gives a request the graph in which to look for the way to its end. If possible, that starts where
 * the call of frame `caller` went, so that it takes in any tail calls. Returns where it starts. */
enum start { START_NONE, START_AT_FUNCTION, START_AT_CALL };
enum start inquiry_choose_graph(struct inquiry *inquiry, size_t caller,
                                struct history_request *request);

/* As graph_create(), but each graph is made once. */
struct graph *inquiry_graph(struct inquiry *inquiry, uint64_t entry, uint64_t address);
