#include "report/groups/outline.h"

#include "lib/base/array.h"
#include "lib/base/known_code.h"
#include "report/frame.h"
#include "report/groups/old_reports.h"

#include <endian.h>
#include <stddef.h>
#include <string.h>
#include <xxhash.h>

enum { SIGNED_FRAMES = 3, SEEN_IN_RECURSION = 3, MAX_FRAMES = 256 };

static uint32_t hash_text(const char *text)
{
    return text && *text ? htole32((uint32_t)XXH3_64bits(text, strlen(text))) : 0;
}

static struct outline outline_start(const char *cause, const char *program)
{
    /* What version 1 said when it did not know the way of dying, or the fault before it. */
    static const char *const vague[] = {"abort", "trap", "illegal-instruction", "raised-signal",
                                        "external-signal"};
    struct outline outline = {.cause = hash_text(cause), .program = hash_text(basename(program))};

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

    JSON_FOR_EACH (wait, waits)
        if (json_get_number(wait, "tid") == json_get_number(thread, "tid"))
            return true;
    return false;
}

bool report_needs_thread(json_object *report, json_object *thread)
{
    return is_deadlocked(report, thread) || (report_is_old(report) && interrupted_index(thread));
}

static struct step step_of(const struct frame *frame, json_object *report)
{
    const char *build =
        json_get_text_or(frame_module(frame, report), "build_id", basename(frame->module));
    char unnamed[256];

    if (!frame->function)
        snprintf(unnamed, sizeof unnamed, "%s+%s", build, address_to_hex(frame->offset).text);
    return (struct step){signature_frame_hash(frame->function ?: unnamed),
                         hash_text(basename(frame->file ?: "")), htole32((uint32_t)frame->line),
                         hash_text(build), htole32((uint32_t)frame->offset.value)};
}

static size_t find_step(const struct outline *outline, uint32_t name)
{
    size_t i = 0;

    while (i < outline->count && outline->steps[i].name != name)
        i++;
    return i;
}

/* Reading one report's stacks. */
struct walk {
    json_object *report;
    struct outline outline;
    unsigned seen[MAX_STEPS];        /* how often each step's function is on the stack */
    uint32_t unmet[SIGNED_FRAMES];   /* the signature's frames; each is zeroed when it is met */
    bool has_unnamed, has_met_first; /* of those */
};

static bool meet(struct walk *walk, uint32_t name)
{
    for (size_t i = 0; i < SIGNED_FRAMES; i++)
        if (walk->unmet[i] == name) {
            walk->unmet[i] = 0;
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
        enum library library = library_of_code(frame.module, frame.file, frame.function);
        if (!outline->count && !outline->library && library < LIBRARY_CXX)
            outline->library = library;
        if (library)
            continue;

        struct step step = step_of(&frame, walk->report);
        step.is_signed = meet(walk, step.name);
        if (json_get_flag(frame.stored, "tail_call")) {
            follows_tail_call |= step.is_signed;
            continue;
        }
        size_t index = find_step(outline, step.name);
        walk->seen[index]++;
        if (index == outline->count) {
            step.decides_detail = !walk->has_met_first;
            outline->steps[outline->count++] = step;
        }
        if (step.is_signed || follows_tail_call)
            outline->signed_count = outline->count;
        outline->steps[index].made_tail_call |= follows_tail_call;
        outline->has_tail_calls |= follows_tail_call;
        walk->has_met_first |= step.is_signed || follows_tail_call;
        follows_tail_call = false;
    }
}

static int compare_steps(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(uint32_t));
}

/* In a recursion or a deadlock, the order of the functions and the place in each are chance. */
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
    walk_thread(walk, report_first_thread(walk->report), first, MAX_STEPS);
}

struct outline outline_read(json_object *report, json_object *signature)
{
    json_object *crash = json_get(report, "crash"), *names = json_get(signature, "frames");
    const char *cause = json_get_text_or(crash, "cause", "");
    struct walk walk = {report, outline_start(cause, json_get_text_or(json_get(report, "process"),
                                                                      "executable", ""))};
    struct outline *outline = &walk.outline;

    outline->signal = hash_text(json_get_text_or(crash, "signal", "none"));
    outline->detail = hash_text(report_hides_detail(report) && !report_is_old(report)
                                    ? "withheld"
                                    : json_get_text(crash, "detail"));
    for (size_t i = 0; i < SIGNED_FRAMES && i < json_count(names); i++) {
        walk.unmet[i] = signature_frame_hash(json_text_at(names, i));
        walk.has_unnamed |= strstr(json_text_at(names, i), "+0x") != NULL;
    }
    if (strncmp(json_get_text_or(signature, "title", ""), "deadlock", strlen("deadlock")) == 0) {
        walk_deadlock(&walk);
        return *outline;
    }
    walk_crashed_thread(&walk);
    /* Frames with no names may be only the way of dying, and any of the rest decide the detail. */
    if (!outline->signed_count || (walk.has_unnamed && outline->detail))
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
        outline.steps[outline.count].name =
            signature_frame_hash(json_text_at(names, outline.count));
    return outline;
}

size_t outline_size(const struct outline *outline)
{
    return offsetof(struct outline, steps) + outline->count * sizeof *outline->steps;
}

/* Many programs have a "main" that calls a "run". */
static bool is_same_program(const struct outline *old, const struct outline *new, size_t last)
{
    uint32_t before = old->steps[last].file, after = new->steps[last].file;

    return last + 1 >= SIGNED_FRAMES ||
           (before && after ? before == after : old->program == new->program);
}

/* Version 1 took some failed assertions and aborts for other kinds of abort, and the reverse. */
static bool may_be_same_cause(const struct outline *old, const struct outline *new)
{
    /* An outline with no signal was made from a signature, which does not show its detail. */
    if (old->signal ? old->signal != new->signal : new->detail)
        return false;
    if (old->cause == new->cause)
        return !old->detail || old->detail == new->detail;
    return old->has_vague_cause || (old->signal == hash_text("SIGABRT") &&
                                    (new->has_vague_cause || new->cause == hash_text("assertion")));
}

static enum likeness compare_places(const struct step *old, const struct step *new)
{
    bool is_same_build = old->build && old->build == new->build;

    if ((is_same_build && old->offset == new->offset) || (old->line && old->line == new->line))
        return LIKE_IN_ALL;
    return is_same_build ? LIKE_BUT_ELSEWHERE : LIKE_IN_FUNCTIONS;
}

enum likeness outline_compare(const struct outline *old, const struct outline *new)
{
    bool knows_more = old->cause != new->cause || old->detail != new->detail;
    enum likeness least = LIKE_IN_ALL;

    if (!new->signed_count || old->count < new->signed_count || !may_be_same_cause(old, new) ||
        !is_same_program(old, new, new->signed_count - 1))
        return UNLIKE;
    for (size_t i = 0; i < new->signed_count; i++) {
        const struct step *step = &new->steps[i];
        if (old->steps[i].name != step->name)
            return UNLIKE;
        if ((step->made_tail_call || (step->decides_detail && knows_more)) &&
            compare_places(&old->steps[i], step) < least)
            least = compare_places(&old->steps[i], step);
    }
    /* A cause that was not vague is overruled only by a crash at the very same place. */
    return old->cause != new->cause && !old->has_vague_cause &&least != LIKE_IN_ALL ? UNLIKE
                                                                                    : least;
}

bool outline_may_cover(const struct outline *old, const struct outline *new)
{
    bool is_signed_from_top = old->steps[0].is_signed, has_signed = false;

    if (!may_be_same_cause(old, new) || (old->cause != new->cause && !old->has_vague_cause))
        return false;
    if (old->is_other_thread && new->is_other_thread)
        return true;
    for (size_t i = 0; i < old->count; i++) {
        size_t index = find_step(new, old->steps[i].name);
        if (old->steps[i].is_signed && (index == new->count || (is_signed_from_top && index != i)))
            return false;
        has_signed |= old->steps[i].is_signed;
    }
    if (old->library != new->library)
        return false;
    return has_signed ? !is_signed_from_top || is_same_program(old, new, old->signed_count - 1)
                      : old->library != LIBRARY_NONE;
}

/* A new crash of the old one's own build may have shown that the group's bug is elsewhere. */
static bool is_ruled_out(const struct outline *old, const char *hash,
                         const struct candidate *candidates, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(candidates[i].hash, hash) == 0 &&
            outline_compare(old, &candidates[i].outline) == LIKE_BUT_ELSEWHERE)
            return true;
    return false;
}

const char *outline_choose(const struct outline *old, const struct candidate *candidates,
                           size_t count)
{
    for (enum likeness wanted = LIKE_IN_ALL; wanted >= LIKE_IN_FUNCTIONS; wanted--) {
        const char *chosen = NULL;
        for (const struct candidate *each = candidates; each < candidates + count; each++) {
            if (outline_compare(old, &each->outline) != wanted ||
                (chosen && strcmp(chosen, each->hash) == 0) ||
                (wanted != LIKE_IN_ALL && is_ruled_out(old, each->hash, candidates, count)))
                continue;
            if (chosen)
                return NULL;
            chosen = each->hash;
        }
        if (chosen)
            return chosen;
    }
    return NULL;
}
