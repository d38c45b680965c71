#include "report/groups/baseline_entry.h"

#include "lib/base/array.h"
#include "lib/base/known_code.h"
#include "report/groups/old_reports.h"
#include "report/runtime_code.h"
#include "report/signature.h"
#include "report/signature_chain.h"
#include "report/stacks.h"

#include <string.h>

enum { SPARE_CALLERS = 3, LONGEST_WHOLE_NAME = 120 };

static const char *const signature_keys[] = {"title", "hash", "version", "previous_hash", NULL};
static const char *const crash_keys[] = {"cause",    "signal",          "detail",
                                         "location", "throw_site_gone", NULL};

static void copy_members(json_object *to, json_object *from, const char *const *keys)
{
    for (; *keys; keys++)
        json_set(to, *keys, json_object_get(json_get(from, *keys)));
}

struct writing {
    json_object *report, *builds;
};

static void add_frame(const struct writing *writing, json_object *frames, const struct frame *frame)
{
    bool has_name = frame_is_signed_by_name(frame),
         is_long = frame->function && strlen(frame->function) > LONGEST_WHOLE_NAME;
    char plain[MAX_PLAIN_NAME];

    if (is_long)
        plain_name_in(frame->function, frame->file, plain);
    struct frame kept = {
        .function = is_long ? plain : frame->function,
        .file = frame->file && has_name ? basename(frame->file) : NULL,
        .runtime = frame->runtime,
        .module = frame->module && !frame->runtime ? basename(frame->module) : NULL,
        .offset = has_name ? (struct optional_address){0} : frame_code_offset(frame),
        /* An old report lacks some of what is signed now, so it is matched by its lines. */
        .line = report_is_old(writing->report) ? frame->line : 0,
        .after_guess = frame_is_guess(frame),
        .dying = frame->dying,
        /* The folder that showed it to be a library's is left out. */
        .internal = !frame->dying && frame_is_runtime(frame)};
    json_object *build = json_get(frame_module(frame, writing->report), "build_id");

    json_append(frames, frame_write(&kept));
    if (!has_name && kept.module && build && writing->builds)
        json_object_object_add(writing->builds, kept.module, json_object_get(build));
}

static const struct link *find_link(const struct chain *chain, const char *token)
{
    for (size_t i = 0; i < chain->count; i++)
        if (strcmp(chain->links[i].token, token) == 0)
            return &chain->links[i];
    return NULL;
}

/* The two frames above the signed ones that a signature can depend on: the native function in which
 * a managed program faulted, and the program's own fatal(). */
static void add_callees(const struct writing *writing, json_object *frames, const struct frame *top)
{
    json_object *thread = report_blamed_stack(writing->report);
    struct frame faulting = thread_frame(thread, report_first_fault_index(writing->report)),
                 callee = thread_frame(thread, top->index - 1);

    if (top->runtime && faulting.internal && faulting.function &&
        cause_is_fault(json_get_text_or(json_get(writing->report, "crash"), "cause", "")))
        add_frame(writing, frames, &faulting);
    else if (callee.dying && callee.function &&
             library_of_code(callee.module, callee.file, callee.function) == LIBRARY_NONE)
        add_frame(writing, frames, &callee);
}

static json_object *crashed_stack(const struct writing *writing)
{
    json_object *report = writing->report, *thread = report_blamed_stack(report),
                *tokens = json_get(json_get(report, "signature"), "frames"),
                *frames = json_object_new_array();
    const char *cause = json_get_text_or(json_get(report, "crash"), "cause", "");
    size_t first = report_first_fault_index(report), last = 0;
    struct chain usual, whole;

    chain_read(&usual, report, thread, first, SIGNED_FRAMES);
    if (!usual.is_own && strcmp(cause, "uncaught-exception") == 0)
        chain_read_scripts(&usual, report, thread);
    chain_read(&whole, report, thread, first, MAX_CHAIN_LINKS);
    for (size_t i = 0; i < json_count(tokens); i++) {
        const char *token = json_text_at(tokens, i);
        const struct link *link = find_link(&usual, token) ?: find_link(&whole, token);
        if (!link)
            continue;
        if (!i)
            add_callees(writing, frames, &link->frame);
        add_frame(writing, frames, &link->frame);
        last = link->frame.index;
    }
    /* After a recursion, or a signature with fewer frames than usual, the callers vary between
     * crashes. */
    size_t spare = json_count(tokens) == SIGNED_FRAMES && strcmp(cause, "stack-overflow") != 0
                       ? SPARE_CALLERS
                       : 0;
    for (size_t i = 0; i < whole.count && spare; i++)
        if (whole.links[i].frame.index > last && frame_is_signed_by_name(&whole.links[i].frame)) {
            add_frame(writing, frames, &whole.links[i].frame);
            spare--;
        }
    return frames;
}

static int compare_as_text(json_object *a, json_object *b)
{
    size_t length;
    return a == b ? 0 : strcmp(json_serialize(a, &length), json_serialize(b, &length));
}

static int sort_as_text(const void *left, const void *right)
{
    return compare_as_text(*(json_object *const *)left, *(json_object *const *)right);
}

static void add_stack(const struct writing *writing, json_object *list, json_object *stack,
                      size_t depth)
{
    json_object *kept = json_append(list, json_object_new_object());
    struct chain chain;

    json_set_text(kept, "state", json_get_text(stack, "state"));
    json_object *frames = json_set(kept, "frames", json_object_new_array());
    chain_read(&chain, writing->report, stack, 0, depth);
    for (size_t i = 0; i < chain.count; i++)
        add_frame(writing, frames, &chain.links[i].frame);
}

/* The two sides of a race, or those of a lock-order inversion, sorted; NULL for any other crash. */
static json_object *sides_of(const struct writing *writing)
{
    json_object *stacks = report_recorded_stacks(writing->report),
                *raced = report_recorded_stack(writing->report, "raced");
    AUTO_JSON json_object *sides = json_object_new_array();

    if (raced) {
        add_stack(writing, sides, raced, 1);
        add_stack(writing, sides, report_blamed_stack(writing->report), 1);
    }
    JSON_FOR_EACH (stack, stacks)
        if (!raced && strcmp(json_get_text_or(stack, "role", ""), "locked") == 0)
            add_stack(writing, sides, stack, SIGNED_FRAMES);
    if (!json_count(sides))
        return NULL;
    json_object_array_sort(sides, sort_as_text);
    JSON_FOR_EACH (side, sides)
        json_set_text(side, "role", !raced ? "locked" : side_index ? "raced" : "found");
    return json_object_get(sides);
}

/* The stacks that a deadlock is signed by, sorted; NULL for any other crash. */
static json_object *waiting_stacks(const struct writing *writing)
{
    json_object *report = writing->report, *threads = json_get(report, "threads"),
                *waits = report_signed_deadlock(report),
                *goroutines = waits ? NULL : report_deadlocked_goroutines(report);
    json_object *waiters = waits || goroutines ? json_object_new_array() : NULL;

    JSON_FOR_EACH (wait, waits)
        JSON_FOR_EACH (thread, threads)
            if (json_get_number(thread, "tid") == json_get_number(wait, "tid"))
                add_stack(writing, waiters, thread, SIGNED_FRAMES);
    JSON_FOR_EACH (goroutine, goroutines)
        if (!goroutine_is_go_runtime(goroutine))
            add_stack(writing, waiters, goroutine, SIGNED_FRAMES);
    if (waiters)
        json_object_array_sort(waiters, sort_as_text);
    return waiters;
}

static void describe_crash(json_object *entry, json_object *report)
{
    json_object *crash = json_get(report, "crash"), *location = json_get(crash, "location");
    bool is_privileged = json_get_flag(json_get(report, "process"), "privileged"),
         has_frames = json_count(json_get(json_get(report, "signature"), "frames"));

    copy_members(entry, crash, crash_keys);
    json_set_flag(entry, "privileged", is_privileged);
    if (is_privileged || (has_frames && json_object_equal(location, json_get(crash, "detail"))))
        json_object_object_del(entry, "detail");
    if (is_privileged || has_frames)
        json_object_object_del(entry, "location");
}

json_object *baseline_entry_of(json_object *report)
{
    AUTO_JSON json_object *builds = json_object_new_object();
    const struct writing writing = {report, builds};
    json_object *entry = json_object_new_object(), *waiters = waiting_stacks(&writing);

    if (!entry || !builds) {
        json_object_put(waiters);
        json_object_put(entry);
        return NULL;
    }
    copy_members(entry, json_get(report, "signature"), signature_keys);
    json_set_text(entry, "program",
                  basename(json_get_text_or(json_get(report, "process"), "executable", "")));
    if (waiters) {
        json_set_text(entry, "cause", "deadlock");
        json_set(entry, report_signed_deadlock(report) ? "threads" : "goroutines", waiters);
    } else {
        describe_crash(entry, report);
        if (!json_set(entry, "stacks", sides_of(&writing)))
            json_set(entry, "frames", crashed_stack(&writing));
    }
    if (json_object_object_length(builds))
        json_set(entry, "build_ids", json_object_get(builds));
    return entry;
}

/* Rules mark frames, and the entry must stay as it was read. */
static json_object *copy_of(json_object *holder, const char *key)
{
    json_object *copy = NULL;

    json_object_deep_copy(json_get(holder, key), &copy, NULL);
    return copy;
}

static void add_thread(json_object *threads, json_object *holder_of_frames)
{
    json_object *thread = json_append(threads, json_object_new_object());

    json_set_number(thread, "tid", (int64_t)json_count(threads));
    json_set(thread, "frames", copy_of(holder_of_frames, "frames") ?: json_object_new_array());
}

static void add_modules(json_object *report, json_object *builds)
{
    if (!json_object_is_type(builds, json_type_object))
        return;
    json_object *modules = json_set(report, "modules", json_object_new_array());
    json_object_object_foreach (builds, path, build) {
        json_object *module = json_append(modules, json_object_new_object());
        json_set_text(module, "path", path);
        json_set(module, "build_id", json_object_get(build));
    }
}

json_object *baseline_entry_report(json_object *entry)
{
    json_object *report = json_object_new_object(),
                *process = json_set(report, "process", json_object_new_object()),
                *crash = json_set(report, "crash", json_object_new_object()),
                *threads = json_set(report, "threads", json_object_new_array()),
                *waiters = json_get(entry, "threads");

    json_set_text(process, "executable", json_get_text(entry, "program"));
    json_set_flag(process, "privileged", json_get_flag(entry, "privileged"));
    copy_members(crash, entry, crash_keys);
    json_object *waits = waiters ? json_set(crash, "deadlock", json_object_new_array()) : NULL;
    JSON_FOR_EACH (waiter, waiters) {
        add_thread(threads, waiter);
        json_set_number(json_append(waits, json_object_new_object()), "tid",
                        (int64_t)json_count(threads));
    }
    if (!json_count(waiters))
        add_thread(threads, entry);
    json_set(report, "goroutines", copy_of(entry, "goroutines"));
    json_set(crash, "stacks", copy_of(entry, "stacks"));
    add_modules(report, json_get(entry, "build_ids"));
    /* This gives the signature its `frames`. The rest of it is as the entry says. */
    report_sign(report);
    copy_members(json_get(report, "signature"), entry, signature_keys);
    return report;
}

int baseline_entry_compare(json_object *a, json_object *b)
{
    return COMPARE(signature_is_old(a), signature_is_old(b)) ?: compare_as_text(a, b);
}
