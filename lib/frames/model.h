/* Each thread's frames as a person sees them: the machine's frames, named, with one more for every
 * call that was inlined or made by a jump. Stacks are walked and named on first use, and kept. */
#pragma once

#include "lib/frames/symbolize.h"
#include "lib/unwind/cursor.h"

struct thread_frames {
    const struct inquest_stack *stack;
    const struct inquest_named_frame *named; /* innermost first */
    size_t count;
    bool holds_gil;
};

struct frame_model {
    struct unwinder *unwinder; /* its arena holds all that is kept */
    struct thread_frames *threads;
    struct table names;      /* of lookup addresses whose names do not depend on their callers */
    struct table tail_calls; /* by a hash of the lookup addresses of a frame and its caller */
    ARRAY(struct inquest_named_frame) scratch; /* for the thread that is being named */
    /* Left at the last frame that was asked for its state, since the next is usually its caller. */
    struct inquest_cursor *cursor;
    unsigned cursor_thread;

    /* For lib/values. */
    struct table value_sites, value_frames, described_objects, enum_variants;
    unsigned evaluation_depth, nested_evaluations;
    size_t described_parts;
};

/* False when out of memory. A zeroed model may be deinitialised. */
bool frame_model_init(struct frame_model *model, struct unwinder *unwinder);
void frame_model_deinit(struct frame_model *model);

/* These return NULL when out of memory. The first names nothing. */
const struct inquest_stack *frame_model_stack(struct frame_model *model, size_t thread);
const struct thread_frames *frame_model_thread(struct frame_model *model, size_t thread);

/* Names the frames of `frames->stack`. `thread` may be INQUEST_NO_THREAD. */
void frame_model_name_stack(struct frame_model *model, unsigned thread,
                            struct thread_frames *frames);

/* For a runtime's name_frame(). The location's texts must last as long as the model. */
void frame_model_add_runtime_frame(struct frame_model *model, struct inquest_named_frame frame,
                                   struct inquest_location location);

/* Walks every stack and looks up its addresses, while other threads inflate debug files. */
void frame_model_prefetch(struct frame_model *model);

/* How many machine frames follow on from each other, starting at this one: a fold breaks the run.
 */
static inline size_t stack_run_length(const struct inquest_stack *stack, size_t index)
{
    return (stack->folded && index < stack->fold_at ? stack->fold_at : stack->count) - index;
}

/* The places of `frames[0]` and of as many of its callers as can help to name it. */
size_t frames_to_places(struct module_map *map, const struct inquest_frame *frames, size_t count,
                        struct code_place places[MAX_CODE_PLACES]);

/* As inquest_name_frame(). */
struct inquest_names frames_name_first(struct module_map *map, const struct inquest_frame *frames,
                                       size_t count);

/* As module_image(), and settles the module's status, which depends on its debug file. Accepts
 * NULL. */
struct image *module_image_for_names(struct module_map *map, struct module *module);
