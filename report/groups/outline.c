#include "report/groups/outline.h"

#include "lib/base/array.h"
#include "lib/base/known_code.h"
#include "lib/base/text.h"
#include "report/frame.h"
#include "report/stacks.h"

#include <endian.h>
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>
#include <xxhash.h>

enum { MOST_SIGNED = 8, SEEN_IN_RECURSION = 3, MAX_FRAMES = 256 };

static struct outline outline_start(const char *cause, const char *program)
{
    /* What version 1 said when it did not know the way of dying, or the fault before it. */
    static const char *const vague[] = {"abort", "trap", "illegal-instruction", "raised-signal",
                                        "external-signal"};
    struct outline outline = {.cause = portable_hash(cause),
                              .program = portable_hash(basename(program))};

    for (size_t i = 0; i < LENGTH(vague); i++)
        outline.has_vague_cause |= strcmp(cause, vague[i]) == 0;
    return outline;
}

/* The index of the frame that the thread's outermost signal handler interrupted, or 0. */
static size_t interrupted_index(json_object *thread)
{
    size_t index = 0;

    FOR_EACH_FRAME (frame, thread)
        if (frame.signal_trampoline)
            index = frame.index + 1;
    return index;
}

static bool is_deadlocked(json_object *report, json_object *thread)
{
    json_object *waits = json_get(json_get(report, "crash"), "deadlock");

    for (size_t i = 0; i < json_count(waits) && i < MAX_STEPS; i++)
        if (json_get_number(json_object_array_get_idx(waits, i), "tid") ==
            json_get_number(thread, "tid"))
            return true;
    return false;
}

bool report_needs_thread(json_object *report, json_object *thread)
{
    return is_deadlocked(report, thread) || (report_is_old(report) && interrupted_index(thread));
}

/* The collector asks this of the same few frames in thousands of reports a second, from any thread.
 * A slot holds most of the frame's hash, and the answer in its lowest bits. */
static enum library library_of_frame(const struct frame *frame)
{
    enum { SLOTS = 4096, ANSWER = 63 };
    _Static_assert((int)LIBRARY_COUNT <= ANSWER, "every library fits");
    static atomic_ulong slots[SLOTS];
    const char *texts[] = {frame->module, frame->file ?: "", frame->function ?: ""};
    uint64_t hash = 0;

    for (size_t i = 0; i < LENGTH(texts); i++)
        hash = XXH3_64bits_withSeed(texts[i], strlen(texts[i]) + 1, hash);
    atomic_ulong *slot = &slots[(hash >> 52) % SLOTS];
    unsigned long key = (unsigned long)hash & ~(unsigned long)ANSWER, held = *slot;
    if ((held ^ key) > ANSWER)
        *slot = held = key | library_of_code(frame->module, frame->file, frame->function);
    return (enum library)(held & ANSWER);
}

static struct step step_of(const struct frame *frame, json_object *report)
{
    const char *build =
        json_get_text_or(frame_module(frame, report), "build_id", basename(frame->module));
    char unnamed[256];

    if (!frame->function)
        snprintf(unnamed, sizeof unnamed, "%s+%s", build,
                 address_to_hex(frame_code_offset(frame)).text);
    return (struct step){name_hashes(frame->function ?: unnamed, frame->file),
                         portable_hash(basename(frame->file ?: "")), htole32((uint32_t)frame->line),
                         portable_hash(build), htole32((uint32_t)frame->offset.value)};
}

/* Reading one report's stacks. */
struct walk {
    json_object *report;
    struct outline outline;
    unsigned seen[MAX_STEPS];           /* how often each step's function is on the stack */
    uint32_t unseen_names[MOST_SIGNED]; /* the signature's frames; each is zeroed when it is met */
    bool has_unnamed, has_seen_first;   /* of those */
    bool takes_libraries;
};

static bool take_signed_name(struct walk *walk, uint32_t name)
{
    for (size_t i = 0; i < MOST_SIGNED; i++)
        if (name && walk->unseen_names[i] == name) {
            walk->unseen_names[i] = 0;
            return true;
        }
    return false;
}

static void walk_thread(struct walk *walk, json_object *thread, size_t first, size_t most)
{
    struct outline *outline = &walk->outline;
    bool follows_tail_call = false;

    for (struct frame frame = thread_frame(thread, first);
         frame.exists && frame.index < first + MAX_FRAMES && outline->count < most;
         frame = thread_frame(thread, frame.index + 1)) {
        if (frame_is_guess(&frame) && outline->count)
            break;
        if (!frame_is_in_code(&frame) || frame.signal_trampoline)
            continue;
        enum library library = library_of_frame(&frame);
        if (!outline->count && !outline->library && library < LIBRARY_CXX)
            outline->library = (uint8_t)library;
        if (library && (!walk->takes_libraries || library == LIBRARY_C))
            continue;

        struct step step = step_of(&frame, walk->report);
        step.is_signed = take_signed_name(walk, step.name.last_part);
        if (frame.tail_call) {
            follows_tail_call |= step.is_signed;
            continue;
        }
        size_t index = 0;
        while (index < outline->count && outline->steps[index].name.whole != step.name.whole)
            index++;
        walk->seen[index]++;
        if (index == outline->count) {
            step.decides_detail = !walk->has_seen_first;
            outline->steps[outline->count++] = step;
        }
        if (step.is_signed || follows_tail_call)
            outline->signed_count = outline->count;
        outline->steps[index].made_tail_call |= follows_tail_call;
        outline->has_tail_calls |= follows_tail_call;
        walk->has_seen_first |= step.is_signed || follows_tail_call;
        follows_tail_call = false;
    }
}

static int compare_steps(const void *left, const void *right)
{
    return memcmp(&((const struct step *)left)->name.last_part,
                  &((const struct step *)right)->name.last_part, sizeof(uint32_t));
}

/* In a recursion or a deadlock, the order of the functions and the place in each vary between
 * crashes. */
static void keep_names(struct walk *walk, unsigned least_seen)
{
    struct outline *outline = &walk->outline;
    struct step kept[MAX_STEPS] = {0};
    uint8_t count = 0;

    for (size_t i = 0; i < outline->count; i++)
        if (walk->seen[i] >= least_seen)
            kept[count++] =
                (struct step){outline->steps[i].name, outline->steps[i].file, .is_signed = true};
    if (!count)
        return;
    qsort(kept, count, sizeof *kept, compare_steps);
    memcpy(outline->steps, kept, sizeof kept);
    outline->count = outline->signed_count = count;
}

static void walk_deadlock(struct walk *walk)
{
    json_object *threads = json_get(walk->report, "threads");

    JSON_FOR_EACH (thread, threads)
        if (is_deadlocked(walk->report, thread)) {
            struct walk each = {walk->report};
            walk_thread(&each, thread, 0, SIGNED_FRAMES);
            for (size_t i = 0; i < each.outline.count && walk->outline.count < MAX_STEPS; i++)
                walk->outline.steps[walk->outline.count++] = each.outline.steps[i];
        }
    keep_names(walk, 0);
}

/* Version 1 blamed the thread that ended the process, though another was in a fault's handler. */
static void walk_crashed_thread(struct walk *walk)
{
    json_object *threads = json_get(walk->report, "threads"),
                *crash = json_get(walk->report, "crash");
    size_t first = report_first_fault_index(walk->report);

    if (!first && walk->outline.has_vague_cause && report_is_old(walk->report))
        JSON_FOR_EACH (thread, threads)
            if (thread_index && interrupted_index(thread)) {
                walk->outline.is_other_thread = true;
                walk_thread(walk, thread, interrupted_index(thread), MAX_STEPS);
                return;
            }
    walk->outline.is_other_thread = json_get(crash, "ending_thread");
    walk_thread(walk, report_blamed_stack(walk->report), first, MAX_STEPS);
}

struct outline outline_read(json_object *report, json_object *signature)
{
    json_object *crash = json_get(report, "crash"), *names = json_get(signature, "frames");
    const char *cause = json_get_text_or(crash, "cause", "");
    struct walk walk = {report, outline_start(cause, json_get_text_or(json_get(report, "process"),
                                                                      "executable", ""))};
    struct outline *outline = &walk.outline;

    outline->signal = portable_hash(json_get_text_or(crash, "signal", "none"));
    outline->detail = portable_hash(report_hides_detail(report) && !report_is_old(report)
                                        ? "withheld"
                                        : json_get_text(crash, "detail"));
    for (size_t i = 0; i < MOST_SIGNED && i < json_count(names); i++) {
        walk.unseen_names[i] = name_hashes(json_text_at(names, i), NULL).last_part;
        walk.has_unnamed |= strstr(json_text_at(names, i), "+0x") != NULL;
    }
    if (text_starts_with(json_get_text_or(signature, "title", ""), "deadlock")) {
        walk_deadlock(&walk);
        return *outline;
    }
    walk_crashed_thread(&walk);
    walk.takes_libraries = !outline->count;
    if (walk.takes_libraries)
        walk_crashed_thread(&walk);
    /* Signed frames with no names may be only those of the abort, so all the frames must match. */
    if (!outline->signed_count ||
        (walk.has_unnamed && (outline->detail || strcmp(cause, "panic") == 0)))
        outline->signed_count = outline->count;
    if (strcmp(cause, "stack-overflow") == 0)
        keep_names(&walk, SEEN_IN_RECURSION);
    return *outline;
}

struct outline outline_of_signature(json_object *signature, const char *program)
{
    const char *title = json_get_text_or(signature, "title", "");
    json_object *names = json_get(signature, "frames");
    char cause[32];

    snprintf(cause, sizeof cause, "%.*s", (int)strcspn(title, " ,"), title);
    struct outline outline = outline_start(cause, program);
    for (; outline.count < SIGNED_FRAMES && outline.count < json_count(names); outline.count++)
        outline.steps[outline.count].name = name_hashes(json_text_at(names, outline.count), NULL);
    return outline;
}

size_t outline_size(const struct outline *outline)
{
    return offsetof(struct outline, steps) + outline->count * sizeof *outline->steps;
}
