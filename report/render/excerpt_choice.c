#include "report/render/excerpt_choice.h"

#include "report/runtime_code.h"
#include "report/stacks.h"

#include <string.h>
#include <sys/param.h>

/* The innermost function is often a wrapper such as xmalloc(), so its callers are shown too. */
enum { MAIN_FRAMES = 3, DEADLOCKED_FRAMES = 2 };
enum { FEW_ABOVE = 4, FEW_BELOW = 2 };
/* For all other threads together. It also bounds the search for files that are not there. */
enum { MAX_OTHER_FRAMES = 8 };
enum { MAX_CYCLE = 32 };

static bool is_same_text(const char *left, const char *right)
{
    return left && right && strcmp(left, right) == 0;
}

static bool has_cause(json_object *crash, const char *cause)
{
    return is_same_text(json_get_text(crash, "cause"), cause);
}

static bool is_deadlocked(json_object *crash, json_object *thread)
{
    json_object *waits = json_get(crash, "deadlock");

    JSON_FOR_EACH (wait, waits)
        if (json_get_number(wait, "tid") == json_get_number(thread, "tid"))
            return true;
    return false;
}

/* A process that was killed from outside had probably hung. In that case, and in a race that Go has
 * noticed, the bug may be in any thread. */
static bool concerns_all_threads(json_object *crash)
{
    return has_cause(crash, "external-signal") || has_cause(crash, "deadlock") ||
           strstr(json_get_text_or(crash, "message", ""), "fatal error: concurrent map");
}

struct excerpt_choice excerpt_choice_start(struct excerpts *excerpts, json_object *stack)
{
    json_object *crash = json_get(excerpts->report, "crash");
    struct excerpt_choice choice = {excerpts, stack};

    if (!excerpts->session)
        return choice;
    if (json_get_flag(stack, "crashed") || json_get_flag(stack, "stuck"))
        return (struct excerpt_choice){excerpts,    stack,
                                       true,        report_first_fault_index(excerpts->report),
                                       MAIN_FRAMES, MAX_LINES_ABOVE};
    if (is_deadlocked(crash, stack))
        choice.frames_left = DEADLOCKED_FRAMES;
    else if (json_get(stack, "role") ||
             (concerns_all_threads(crash) && excerpts->other_frames < MAX_OTHER_FRAMES))
        choice.frames_left = 1;
    return choice;
}

/* The step of the trail at which the bad value appeared, if that is in the frame's function. */
static json_object *origin_in(json_object *crash, const struct frame *frame)
{
    json_object *trail = json_get(json_get(crash, "fault"), "trail");
    json_object *origin =
        json_count(trail) ? json_object_array_get_idx(trail, json_count(trail) - 1) : NULL;

    return is_same_text(json_get_text(origin, "function"), frame->function) &&
                   is_same_text(json_get_text(origin, "file"), frame->file)
               ? origin
               : NULL;
}

static bool recurs(json_object *thread, const struct frame *frame)
{
    for (size_t i = 1; i <= MAX_CYCLE; i++) {
        struct frame outer = thread_frame(thread, frame->index + i);
        if (outer.line == frame->line && is_same_text(outer.file, frame->file))
            return true;
    }
    return false;
}

/* The lines above the frame's own that the verdict points to; 0 if it does not point here. */
static unsigned lines_for_verdict(const struct excerpt_choice *choice, const struct frame *frame)
{
    json_object *crash = json_get(choice->excerpts->report, "crash");
    json_object *origin = origin_in(crash, frame);
    int64_t origin_line = json_get_number(origin, "line");

    if (origin_line > 0 && origin_line < frame->line)
        return (unsigned)MIN(frame->line - origin_line + FEW_ABOVE, MAX_LINES_ABOVE);
    return origin || (has_cause(crash, "stack-overflow") && recurs(choice->stack, frame))
               ? FEW_ABOVE
               : 0;
}

void excerpt_write_if_chosen(struct excerpt_choice *choice, const struct frame *frame)
{
    struct excerpts *excerpts = choice->excerpts;

    if ((!choice->is_main && !choice->frames_left) || frame->index < choice->first_index ||
        !frame->file || frame_is_runtime(frame))
        return;
    unsigned above = choice->is_main ? lines_for_verdict(choice, frame) : 0, shown = 0;
    if (choice->frames_left)
        above = MAX(above, MAX(choice->lines_left, FEW_ABOVE));
    if (!above)
        return;
    if (!excerpts_have(excerpts, frame))
        shown = excerpt_write(excerpts, frame, above,
                              choice->lines_left > FEW_ABOVE ? MAX_LINES_BELOW : FEW_BELOW);
    choice->lines_left -= MIN(shown, choice->lines_left);
    excerpts->other_frames += !choice->is_main;
    /* A recursion in the main stack does not use up its share. */
    if (choice->frames_left && (shown || !choice->is_main))
        choice->frames_left--;
}
