#include "lib/slim/selection.h"

#include <sys/param.h>

enum {
    RED_ZONE = 512,
    /* Above the last frame lie the thread's own data, or the frames that were not reached. */
    ABOVE_LAST_FRAME = 1 << 20,
    /* Enough for a signal frame, or for a thread's descriptor. */
    JUST_ABOVE_LAST_FRAME = 16 << 10,
};

void selection_keep(struct selection *selection, uint64_t start, uint64_t end)
{
    struct span span = {start - start % CHUNK_SIZE, roundup(end, CHUNK_SIZE)};

    if (span.start < span.end && !ARRAY_PUSH(&selection->spans, span))
        selection->failed = true;
}

static void keep_stack_part(struct selection *selection, const struct segment *stack, uint64_t low,
                            const struct inquest_frame *last, bool is_whole)
{
    uint64_t above = stack->end - MIN(last->sp, stack->end);

    /* An alternate stack is one object among others; so is any that ends far from the end of its
     * mapping. */
    if (is_whole && (last->signal_trampoline || above > ABOVE_LAST_FRAME))
        above = MIN(above, JUST_ABOVE_LAST_FRAME);
    selection_keep(selection, MAX(stack->start, low - MIN(low, RED_ZONE)),
                   last->sp + MIN(above, ABOVE_LAST_FRAME));
}

static void keep_stack(struct selection *selection, const struct snapshot *snapshot,
                       const struct inquest_stack *stack)
{
    for (size_t first = 0, last; first < stack->count; first = last + 1) {
        const struct inquest_frame *frames = stack->frames;
        const struct segment *segment = snapshot_stack_segment(snapshot, frames[first].sp);
        for (last = first; segment && last + 1 < stack->count; last++)
            if (frames[last + 1].sp < frames[last].sp || frames[last + 1].sp > segment->end ||
                (frames[last].signal_trampoline &&
                 frames[last + 1].sp - frames[last].sp > JUST_ABOVE_LAST_FRAME))
                break;
        if (segment)
            keep_stack_part(selection, segment, frames[first].sp, &frames[last],
                            last + 1 < stack->count || stack->end == INQUEST_STEP_OUTERMOST);
    }
}

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

static void merge(struct selection *selection)
{
    struct span *spans = selection->spans.items;
    size_t count = 0;

    ARRAY_SORT(&selection->spans, compare_spans);
    ARRAY_FOR_EACH (span, &selection->spans)
        if (count && span->start <= spans[count - 1].end)
            spans[count - 1].end = MAX(spans[count - 1].end, span->end);
        else
            spans[count++] = *span;
    selection->spans.count = count;
}

void selection_init(struct selection *selection, struct frame_model *model)
{
    struct snapshot *snapshot = model->unwinder->map->snapshot;
    const struct table *read = &snapshot->space.chunks_read;

    *selection = (struct selection){0};
    for (size_t i = 0; i < snapshot->notes.thread_count && !selection->failed; i++) {
        const struct inquest_stack *stack = frame_model_stack(model, i);
        selection->failed = !stack;
        if (stack)
            keep_stack(selection, snapshot, stack);
    }
    selection_add_for_debugger(selection, model->unwinder->map);
    for (size_t i = 0; i < read->capacity; i++)
        if (read->slots[i].value)
            selection_keep(selection, read->slots[i].key, read->slots[i].key + 1);
    merge(selection);
}

void selection_deinit(struct selection *selection)
{
    ARRAY_FOR_EACH (path, &selection->library_paths)
        free(*path);
    free(selection->library_paths.items);
    free(selection->spans.items);
}
