#include "lib/unwind/stack.h"

#include "lib/unwind/cursor.h"

/* A stack of up to WHOLE frames is kept whole. A deeper one keeps END frames at each end. */
enum { WHOLE = 1024, END = 64, MAX_CYCLE = (WHOLE - END) / 3 };

struct walked {
    struct inquest_frame head[WHOLE];
    struct inquest_frame tail[END]; /* a ring of the latest */
    uint64_t count;
    unsigned cycle;
};

static bool has_period(const struct walked *walked, unsigned period)
{
    for (size_t i = END + period; i < WHOLE - END; i++)
        if (walked->head[i].pc != walked->head[i - period].pc)
            return false;
    return true;
}

static unsigned find_cycle(const struct walked *walked)
{
    for (unsigned period = 1; period <= MAX_CYCLE; period++)
        if (has_period(walked, period))
            return period;
    return 0;
}

static void add_frame(struct walked *walked, struct inquest_frame frame)
{
    struct inquest_frame *slot = &walked->tail[walked->count % END];

    if (walked->count < WHOLE)
        walked->head[walked->count] = frame;
    else if (walked->count == WHOLE)
        walked->cycle = find_cycle(walked);
    /* The frame that leaves the ring is folded, so it must keep to the cycle. */
    if (walked->cycle &&
        slot->pc != walked->head[END + (walked->count - 2 * (uint64_t)END) % walked->cycle].pc)
        walked->cycle = 0;
    *slot = frame;
    walked->count++;
}

const struct inquest_stack *stack_walk(struct unwinder *unwinder, const struct frame *innermost)
{
    struct inquest_stack stack = {0};
    struct inquest_cursor cursor;
    struct walked walked;

    walked.count = walked.cycle = 0;
    cursor_init_at(&cursor, unwinder, innermost);
    do
        add_frame(&walked, cursor_frame(&cursor));
    while ((stack.end = cursor_step(&cursor)) > 0);

    stack.count = walked.count;
    if (walked.count > WHOLE) {
        stack = (struct inquest_stack){.count = 2 * (size_t)END,
                                       .fold_at = END,
                                       .folded = walked.count - 2 * (uint64_t)END,
                                       .cycle = walked.cycle,
                                       .end = stack.end};
        for (size_t i = 0; i < END; i++)
            walked.head[END + i] = walked.tail[(walked.count + i) % END];
    }
    stack.frames = arena_copy(&unwinder->arena, walked.head, stack.count * sizeof *stack.frames);
    return stack.frames ? arena_copy(&unwinder->arena, &stack, sizeof stack) : NULL;
}
