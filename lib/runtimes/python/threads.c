/* Finds each call of the evaluator, and which Python frames it runs. From 3.10 each leaves a record
 * in its native frame, whose address places it on a thread's stack with no need for names. */
#include "lib/runtimes/python/reader.h"

#include "lib/base/cleanup.h"

#include <sys/param.h>

enum { MAX_STEPS = 4 << 20 };

typedef ARRAY(uint64_t) address_list;

static void address_list_deinit(address_list *list)
{
    free(list->items);
}

/* A walk along a linked list, which ends if it comes back to `checkpoint`, as in Brent's algorithm.
 */
struct list_walk {
    uint64_t item, checkpoint, count;
};

static void list_step(struct python *python, struct list_walk *walk, enum python_field next)
{
    walk->count++;
    if (powerof2(walk->count))
        walk->checkpoint = walk->item;
    walk->item = python_word(python, walk->item, next);
    python->steps_left -= python->steps_left > 0;
    if (walk->item == walk->checkpoint || !python->steps_left)
        walk->item = 0;
}

#define FOR_EACH_LINKED(walk, first, next) \
    for (struct list_walk walk = {first}; (walk).item; list_step(python, &(walk), next))

static void add_call(struct python *python, struct evaluation_call call, bool holds_gil)
{
    call.holds_gil = holds_gil;
    if (call.frame_count)
        ARRAY_PUSH(&python->calls, call);
}

/* From 3.12, each call's frames are followed by one that lies on the C stack. */
static void add_calls_by_shims(struct python *python, const struct python_thread *thread)
{
    enum { FIRST_SHIM_OWNER = 3 };
    struct evaluation_call call = {.frame = thread->frame};

    FOR_EACH_LINKED(frames, thread->frame, FRAME_CALLER)
    {
        if (python_number(python, frames.item, FRAME_OWNER, 1) < FIRST_SHIM_OWNER) {
            call.frame_count++;
            continue;
        }
        call.anchor = frames.item;
        add_call(python, call, thread->holds_gil);
        call = (struct evaluation_call){.frame = python_word(python, frames.item, FRAME_CALLER)};
    }
}

/* In 3.11, a call's frames reach down to the innermost of the call before it. One that is just
 * starting has not set its own yet, and what is there then leads elsewhere. */
static void add_calls_by_c_frames(struct python *python, const struct python_thread *thread,
                                  uint64_t c_frame)
{
    FOR_EACH_LINKED(calls, c_frame, C_FRAME_PREVIOUS)
    {
        struct evaluation_call call = {calls.item, python_word(python, calls.item, C_FRAME_FRAME)};
        uint64_t end =
            python_word(python, python_word(python, calls.item, C_FRAME_PREVIOUS), C_FRAME_FRAME);
        struct list_walk frames = {call.frame};
        while (frames.item && frames.item != end)
            list_step(python, &frames, FRAME_CALLER);
        call.frame_count = frames.item == end ? frames.count : 0;
        add_call(python, call, thread->holds_gil);
    }
}

/* Up to 3.10, each call runs one frame. The innermost may not have set up its own yet, or may have
 * taken it down, so they are paired from the outermost. The first `head` anchors, which a fold
 * parts from the rest, are paired from the innermost. With no fold, frames left over go with the
 * innermost. Returns whether there are as many frames as anchors. */
static bool add_calls_in_pairs(struct python *python, const struct python_thread *thread,
                               const address_list *anchors, size_t head)
{
    CLEANUP(address_list_deinit) address_list frames = {0};

    FOR_EACH_LINKED(walk, thread->frame, FRAME_CALLER)
    ARRAY_PUSH(&frames, walk.item);
    for (size_t i = 0, next = 0; i < anchors->count && next < frames.count; i++) {
        size_t outer_anchors = anchors->count - 1 - i, left = frames.count - next;
        if (left <= outer_anchors)
            continue;
        if (head && i == head)
            next = frames.count - outer_anchors - 1;
        size_t count = head ? 1 : left - outer_anchors;
        add_call(python, (struct evaluation_call){anchors->items[i], frames.items[next], count},
                 thread->holds_gil);
        next += count;
    }
    return frames.count == anchors->count;
}

static void keep_thread(struct python *python, const struct python_thread *thread)
{
    struct unwinder *unwinder = python->runtime.unwinder;
    const struct segment *stack = address_space_segment(unwinder->space, thread->pthread);
    struct python_thread *copy = arena_copy(&unwinder->arena, thread, sizeof *thread);

    if (thread->pthread == python_word(python, python->address, RUNTIME_MAIN_THREAD))
        python->main_thread = copy;
    else if (stack && copy)
        table_put(&python->threads, stack->start, copy);
}

/* The last record lies within the thread's state, and stands for no call. Its link is never set. */
static void list_anchors_of_3_10(struct python *python, uint64_t state, uint64_t c_frame,
                                 address_list *anchors)
{
    enum { MAX_STATE_SIZE = 512 };

    for (struct list_walk calls = {c_frame}; calls.item && calls.item - state >= MAX_STATE_SIZE;
         list_step(python, &calls, C_FRAME_PREVIOUS))
        ARRAY_PUSH(anchors, calls.item);
}

static void add_thread(struct python *python, uint64_t state, bool holds_gil)
{
    unsigned minor = python->layout.minor;
    uint64_t c_frame = python_word(python, state, THREAD_C_FRAME);
    struct python_thread thread = {python_word(python, state, THREAD_PTHREAD),
                                   minor == 12 ? python_word(python, c_frame, C_FRAME_FRAME)
                                               : python_word(python, state, THREAD_FRAME),
                                   holds_gil};
    CLEANUP(address_list_deinit) address_list anchors = {0};

    if (minor >= 12) {
        add_calls_by_shims(python, &thread);
    } else if (minor == 11) {
        add_calls_by_c_frames(python, &thread, c_frame);
    } else if (minor == 10) {
        list_anchors_of_3_10(python, state, c_frame, &anchors);
        add_calls_in_pairs(python, &thread, &anchors, 0);
    } else if (thread.frame) {
        keep_thread(python, &thread);
    }
}

static int compare_anchors(const void *left, const void *right)
{
    return COMPARE(((const struct evaluation_call *)left)->anchor,
                   ((const struct evaluation_call *)right)->anchor);
}

void python_list_threads(struct python *python)
{
    const uint32_t *offsets = python->layout.offsets;

    python->steps_left = MAX_STEPS;
    FOR_EACH_LINKED(interpreters, python_word(python, python->address, RUNTIME_INTERPRETERS),
                    INTERPRETER_NEXT)
    {
        uint64_t gil = offsets[RUNTIME_GIL]
                           ? python->address + offsets[RUNTIME_GIL]
                           : python_word(python, interpreters.item, INTERPRETER_GIL);
        uint64_t holder = python_number(python, gil, GIL_LOCKED, 4) == 1
                              ? python_word(python, gil, GIL_HOLDER)
                              : 0;
        FOR_EACH_LINKED(threads, python_word(python, interpreters.item, INTERPRETER_THREADS),
                        THREAD_NEXT)
        add_thread(python, threads.item, threads.item == holder);
    }
    ARRAY_SORT(&python->calls, compare_anchors);
}

static const struct python_thread *find_thread(const struct python *python, size_t index,
                                               const struct inquest_stack *stack)
{
    const struct snapshot *snapshot = python->runtime.unwinder->map->snapshot;
    const struct segment *segment =
        snapshot_stack_segment(snapshot, stack->frames[stack->count - 1].sp);
    const struct python_thread *thread =
        segment ? table_get(&python->threads, segment->start) : NULL;

    return thread || snapshot->notes.threads[index].tid != snapshot->notes.process.pid
               ? thread
               : python->main_thread;
}

void python_list_calls_on(struct python *python, size_t index, const struct inquest_stack *stack)
{
    const struct python_thread *thread = find_thread(python, index, stack);
    struct code *code = &python->runtime.unwinder->code;
    CLEANUP(address_list_deinit) address_list anchors = {0};
    size_t head = 0;

    python->calls.count = 0;
    if (!thread)
        return;
    for (size_t i = 0; i < stack->count; i++) {
        uint64_t address = stack->frames[i].lookup_address;
        if (module_map_find(python->runtime.unwinder->map, address) == python->module &&
            code->function_at(code->reader.context, address).entry == python->evaluator)
            ARRAY_PUSH(&anchors, stack->frames[i].sp);
        if (stack->folded && i + 1 == stack->fold_at)
            head = anchors.count;
    }
    bool has_anchors = anchors.count;
    if (!has_anchors)
        ARRAY_PUSH(&anchors, stack->frames[stack->count - 1].sp);
    /* Only equal counts show that no call was missed: in a part of the evaluator that has lost its
     * symbol, past the end of the walk, or in a fold. */
    bool are_counts_equal = add_calls_in_pairs(python, thread, &anchors, head);
    python->is_order_inferred = !has_anchors || !are_counts_equal;
    ARRAY_SORT(&python->calls, compare_anchors);
}
