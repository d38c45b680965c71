#include "report/render/stack_lines.h"

#include "lib/base/known_code.h"
#include "report/render/phrases.h"

#include <inttypes.h>

/* A note takes a line too, so it must stand for a few. */
enum { MIN_LEFT_OUT = 3, MAX_PERIOD = 512 };

struct lines {
    const struct stack_writer *writer;
    int64_t number; /* of the next frame */
};

/* The first `period` frames, and the same again `more` times, up to the frame at `end`. */
struct run {
    size_t period, end;
    int64_t more;
};

/* Variables are compared first, since the frames of a recursion differ in nothing else. */
static bool is_same_frame(const struct frame *left, const struct frame *right)
{
    return left->pc.value == right->pc.value && !left->folded &&
           json_object_equal(left->variables, right->variables) &&
           json_object_equal(left->stored, right->stored);
}

static size_t count_machine_frames(const struct frame *frames, size_t count)
{
    size_t machine = 0;

    for (size_t i = 0; i < count; i++)
        machine += frame_is_machine(&frames[i]);
    return machine;
}

/* A very deep stack has had its middle folded away. If the run leads up to the fold, and that is
 * known to keep to the same cycle, the run goes on after it. */
static struct run continue_past_fold(const struct frame *frames, size_t count, size_t fold,
                                     struct run run)
{
    uint64_t machine_period = count_machine_frames(frames, run.period);

    if (!machine_period || (uint64_t)frames[fold].cycle != machine_period)
        return run;
    uint64_t passed = count_machine_frames(frames, fold) + (uint64_t)frames[fold].folded;
    size_t phase = 0;
    /* The tail calls of the first frame after the fold were folded with their callee. */
    while (count_machine_frames(frames, phase) < passed % machine_period || frames[phase].tail_call)
        phase++;
    int64_t whole = (int64_t)(passed / machine_period);
    for (size_t i = fold + 1; i < count && is_same_frame(&frames[i], &frames[phase]); i++) {
        phase = (phase + 1) % run.period;
        if (!phase)
            run = (struct run){run.period, i + 1, whole++};
    }
    return run;
}

/* Of the runs that start at the first frame, the one that reaches furthest. */
static struct run find_run(const struct frame *frames, size_t count)
{
    struct run best = {.period = 1, .end = 1};

    for (size_t period = 1; 2 * period <= count && period <= MAX_PERIOD; period++) {
        size_t end = period;
        while (end < count && is_same_frame(&frames[end], &frames[end - period]))
            end++;
        struct run run = {period, end - end % period, (int64_t)(end / period) - 1};
        if (run.more && end < count && frames[end].folded > 0)
            run = continue_past_fold(frames, count, end, run);
        if (run.end > best.end && run.end - period >= MIN_LEFT_OUT)
            best = run;
        if (best.end > count - best.period)
            break;
    }
    return best;
}

static struct sentence phrase_run(const struct run *run, int64_t first)
{
    struct sentence sentence;
    const char *times = run->more == 1 ? "time" : "times";

    if (run->period == 1)
        snprintf(sentence.text, sizeof sentence.text, "#%" PRId64 " repeats %" PRId64 " more %s",
                 first, run->more, times);
    else
        snprintf(sentence.text, sizeof sentence.text,
                 "#%" PRId64 " to #%" PRId64 " repeat %" PRId64 " more %s", first,
                 first + (int64_t)run->period - 1, run->more, times);
    return sentence;
}

/* A run may hold shorter ones, each at most half its length. NOLINTNEXTLINE(misc-no-recursion) */
static void write_range(struct lines *lines, const struct frame *frames, size_t count)
{
    const struct stack_writer *writer = lines->writer;

    for (size_t i = 0; i < count;) {
        struct run run = find_run(frames + i, count - i);
        uint64_t first = (uint64_t)lines->number, passed = 1;
        if (run.more) {
            write_range(lines, frames + i, run.period);
            writer->note(writer->context, phrase_run(&run, (int64_t)first).text);
            passed = run.period * ((uint64_t)run.more + 1);
        } else if (frames[i].folded) {
            writer->note(writer->context, phrase_fold(&frames[i]).text);
            passed = (uint64_t)frames[i].folded;
        } else {
            writer->frame(writer->context, &frames[i], lines->number);
        }
        lines->number = (int64_t)(first + passed);
        i += run.end;
    }
}

static bool is_sanitizers(const struct frame *frame)
{
    return (frame->dying && !frame->function) ||
           library_of_code(frame->module, frame->file, frame->function) == LIBRARY_SANITIZER;
}

/* A sanitizer that is printing is a dozen frames deep. Only the one that was called says anything.
 */
static size_t count_printing_frames(const struct frame *frames, size_t count)
{
    size_t run = 0;

    while (run < count && is_sanitizers(&frames[run]))
        run++;
    return run > MIN_LEFT_OUT + 1 ? run - 1 : 0;
}

void stack_write_lines(json_object *thread, const struct stack_writer *writer)
{
    AUTO_FREE struct frame *frames = calloc(thread_frame_count(thread) + 1, sizeof *frames);
    struct lines lines = {writer};
    size_t count = 0;

    if (!frames)
        return;
    FOR_EACH_FRAME (frame, thread)
        frames[count++] = frame;
    size_t left_out = writer->shows_all || !json_get_flag(thread, "crashed")
                          ? 0
                          : count_printing_frames(frames, count);
    if (left_out) {
        struct sentence note;
        snprintf(note.text, sizeof note.text, "#0 to #%zu are the sanitizer's own", left_out - 1);
        writer->note(writer->context, note.text);
    }
    lines.number = (int64_t)left_out;
    write_range(&lines, frames + left_out, count - left_out);
    if (phrase_end(thread))
        writer->note(writer->context, phrase_end(thread));
}
