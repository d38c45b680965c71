#include "lib/frames/state.h"

#include "lib/frames/float_registers.h"

static size_t machine_index(const struct frame_model *model,
                            const struct inquest_named_frame *frame)
{
    return (size_t)(frame->machine - model->threads[frame->thread].stack->frames);
}

/* How many steps lead to the frame, counting those through the frames that were folded away. */
static uint64_t depth_of(const struct frame_model *model, const struct inquest_named_frame *frame)
{
    const struct inquest_stack *stack = model->threads[frame->thread].stack;
    size_t index = machine_index(model, frame);

    return index + (index >= stack->fold_at ? stack->folded : 0);
}

static const struct thread_note *thread_of(const struct frame_model *model,
                                           const struct inquest_named_frame *frame)
{
    return &model->unwinder->map->snapshot->notes.threads[frame->thread];
}

/* Repeats a step of the first walk, which has already counted against the process's limit. */
static bool step_again(struct inquest_cursor *cursor)
{
    cursor->unwinder->steps_left++;
    return cursor_step(cursor) > 0;
}

const struct inquest_cursor *frame_state_cursor(struct frame_model *model,
                                                const struct inquest_named_frame *frame)
{
    uint64_t depth = depth_of(model, frame);
    bool is_on_the_way =
        model->cursor && model->cursor_thread == frame->thread && model->cursor->depth <= depth;

    if (frame->kind > INQUEST_FRAME_INLINED || frame->machine->trust == INQUEST_TRUST_SCAN ||
        frame->machine->after_guess ||
        (!model->cursor &&
         !(model->cursor = ARENA_NEW(&model->unwinder->arena, struct inquest_cursor))))
        return NULL;
    if (!is_on_the_way)
        cursor_init(model->cursor, model->unwinder, thread_of(model, frame));
    model->cursor_thread = frame->thread;
    while (model->cursor->depth < depth)
        if (!step_again(model->cursor))
            return NULL;
    return model->cursor;
}

bool frame_state_cfa(struct frame_model *model, const struct inquest_named_frame *frame,
                     uint64_t *cfa)
{
    const struct inquest_cursor *cursor = frame_state_cursor(model, frame);
    return cursor && frame_cfa(model->unwinder, cursor->frame, cfa);
}

const struct instruction *frame_state_call(struct frame_model *model,
                                           const struct inquest_named_frame *frame,
                                           uint64_t *return_address)
{
    const struct inquest_cursor *cursor = frame_state_cursor(model, frame);

    if (!cursor)
        return NULL;
    *return_address = cursor->frame->pc;
    return cursor->frame->site->call;
}

static bool follow_float_register(struct frame_model *model,
                                  const struct inquest_named_frame *frame, unsigned number,
                                  struct inquest_value *value)
{
    struct inquest_cursor cursor;

    cursor_init(&cursor, model->unwinder, thread_of(model, frame));
    float_register_read(model->unwinder->arch, thread_of(model, frame), number, value);
    while (cursor.depth < depth_of(model, frame)) {
        const struct frame *callee = cursor.frame;
        if (!step_again(&cursor))
            return false;
        float_register_step(model->unwinder, callee, cursor.frame, number, value);
    }
    return value->size;
}

bool frame_state_register(struct frame_model *model, const struct inquest_named_frame *frame,
                          unsigned number, struct inquest_value *value)
{
    const struct inquest_cursor *cursor = frame_state_cursor(model, frame);
    struct byte_format format = model->unwinder->space->format;
    uint64_t word;

    if (!cursor)
        return false;
    if (!cursor_register(cursor, number, &word))
        return follow_float_register(model, frame, number, value);
    *value = (struct inquest_value){format.word_size};
    bytes_encode(value->bytes, value->size, format, word);
    return true;
}

struct scope_search {
    struct image *image;
    const struct naming *naming;
    size_t inlined_depth; /* 0 for the machine frame's own function */
    struct frame_scopes *scopes;
};

static void find_scopes(void *context)
{
    const struct scope_search *search = context;
    struct folded_function function = naming_function(search->naming, search->image);
    struct frame_scopes *scopes = search->scopes;
    uint64_t address = search->naming->address;
    Dwarf_Die calls[MAX_SCOPES];

    *scopes = (struct frame_scopes){function.unit, address, function.die};
    if (function.die.addr &&
        search->inlined_depth < function_scopes(function.unit, function.die, address, calls))
        scopes->count =
            scope_blocks(function.unit, calls[search->inlined_depth], address, scopes->dies);
}

bool frame_state_scopes(struct frame_model *model, const struct inquest_named_frame *frame,
                        struct frame_scopes *scopes)
{
    struct code_place places[MAX_CODE_PLACES];
    struct inquest_names names;
    size_t known = frames_to_places(
        model->unwinder->map, frame->machine,
        stack_run_length(model->threads[frame->thread].stack, machine_index(model, frame)), places);
    const struct naming *naming = known ? symbolize_call(places, known, &names) : NULL;

    if (!naming || names.same_code_as || frame->kind > INQUEST_FRAME_INLINED)
        return false;
    struct scope_search search = {places->image, naming, 0, scopes};
    while (frame[search.inlined_depth].kind == INQUEST_FRAME_INLINED)
        search.inlined_depth++;
    bool is_done = dwarf_try(find_scopes, &search);
    finder_blame(places->image->finder, NULL);
    return is_done && scopes->count;
}
