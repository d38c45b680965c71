#include "cmd/run/hangs/loop_frame.h"

#include "cmd/run/hangs/stuck_thread.h"
#include "lib/base/known_code.h"
#include "report/runtime_code.h"
#include "report/threads.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_FRAMES = 512 };

/* A machine frame, and how many of the calls that are inlined there are inside the loop. */
struct loop_place {
    size_t frame, inlined;
};

static size_t count_unshared_inlines(struct inquest_process *process,
                                     const struct inquest_frame *ours,
                                     const struct inquest_frame *theirs)
{
    size_t count, their_count;
    const struct inquest_location *names = inquest_symbolize(process, ours->lookup_address, &count);
    const struct inquest_location *their_names =
        inquest_symbolize(process, theirs->lookup_address, &their_count);

    while (count && their_count && names[count - 1].function &&
           their_names[their_count - 1].function &&
           strcmp(names[count - 1].function, their_names[their_count - 1].function) == 0)
        count--, their_count--;
    return count;
}

/* The outermost place at which a sample differs from the stack. */
static struct loop_place compare_sample(struct inquest_process *process,
                                        const struct inquest_stack *stack,
                                        const struct thread_sample *sample)
{
    struct inquest_frame frames[MAX_FRAMES];
    size_t theirs = live_copy_unwind_sample(process, sample, frames, MAX_FRAMES),
           ours = stack->count;

    if (!theirs || frames[theirs - 1].sp != stack->frames[ours - 1].sp)
        return (struct loop_place){0};
    while (ours > 1 && theirs > 1 && frames[theirs - 1].pc == stack->frames[ours - 1].pc)
        ours--, theirs--;
    return (struct loop_place){
        ours - 1, count_unshared_inlines(process, &stack->frames[ours - 1], &frames[theirs - 1])};
}

/* The index of the loop's frame among those of the report. */
static size_t find_by_samples(struct inquest_process *process, json_object *thread,
                              const struct spinner *spinner)
{
    size_t index = thread_index_in(process, thread), inlined = 0, found = 0;
    struct loop_place loop = {0};

    const struct inquest_stack *stack = inquest_stack(process, index);
    if (!stack || !stack->count || stack->folded)
        return 0;
    for (size_t i = 0; i < MIN(spinner->sample_count, KEPT_SAMPLES); i++) {
        struct loop_place place = compare_sample(process, stack, &spinner->samples[i]);
        if (place.frame > loop.frame || (place.frame == loop.frame && place.inlined > loop.inlined))
            loop = place;
    }
    for (const struct inquest_named_frame *named;
         (named = inquest_named_frame(process, index, found)); found++)
        if (named->machine > &stack->frames[loop.frame] ||
            (named->machine == &stack->frames[loop.frame] &&
             named->kind != INQUEST_FRAME_TAIL_CALL && inlined++ == loop.inlined))
            return found;
    return 0;
}

/* Samples do not show an interpreter's frames, nor follow a goroutine. What is the same each time
 * is the test, or the function that the main program called. */
static size_t find_outermost(json_object *thread)
{
    static const char *const mains[] = {"<module>", "<anonymous>", "main", "*.main", NULL};
    size_t found = 0;
    bool has_own = false;

    FOR_EACH_FRAME (frame, thread) {
        bool is_own = frame_is_test_code(&frame);
        if (has_own && !is_own && !frame_is_runtime(&frame))
            break;
        if (is_own && !(has_own && text_matches_any(frame.function ?: "", mains)))
            found = frame.index;
        has_own |= is_own;
    }
    return found;
}

static bool is_in_managed_code(json_object *thread)
{
    FOR_EACH_FRAME (frame, thread)
        if (frame_is_test_code(&frame))
            return frame.runtime;
    return false;
}

void skip_frames_inside_loop(struct inquest_process *process, json_object *thread,
                             const struct spinner *spinner)
{
    size_t loop = !json_get(thread, "tid") || is_in_managed_code(thread) ? find_outermost(thread)
                  : spinner ? find_by_samples(process, thread, spinner)
                            : 0;

    for (size_t i = 0; i < loop; i++)
        thread_skip_frame(thread, i);
}
