/* An exception that nothing caught: what was thrown, and where. */
#include "lib/base/known_code.h"
#include "lib/runtimes/node/v8.h"
#include "lib/triage/triage.h"

#include <limits.h>

enum { MAX_NATIVE_DEPTH = 32 };

static const struct inquest_named_frame *innermost_javascript(const struct triage *triage)
{
    for (size_t i = 0; i < triage->crashed->count; i++) {
        const struct inquest_named_frame *frame = &triage->crashed->named[i];
        if (frame->kind == INQUEST_FRAME_RUNTIME && frame->machine >= triage->frames)
            return frame->machine < triage->frames + MAX_NATIVE_DEPTH ? frame : NULL;
    }
    return NULL;
}

/* The error that JavaScript passed to a native function. Arguments lie near the end of the caller's
 * frame, and the collector keeps them up to date, unlike the copies in native frames. */
static uint64_t find_error_argument(const struct v8 *v8, const struct triage *triage,
                                    const struct inquest_frame *caller)
{
    enum { MOST_SLOTS = 20 };

    for (uint64_t i = 0; i < MOST_SLOTS; i++) {
        uint64_t value = triage_word(triage, caller->sp + i * V8_WORD);
        if (v8_is(v8, value, V8_ERROR))
            return value;
    }
    return 0;
}

/* V8 keeps its handles in a stack of their own, which the frames up to `depth` point into. The
 * message object that it has just made is a little further up, and any beyond that are stale. */
static uint64_t find_message(const struct v8 *v8, const struct triage *triage, size_t depth)
{
    enum { REACH = 128 * V8_WORD };
    const struct segment *stack = snapshot_stack_segment(triage->snapshot, triage->frames->sp);
    uint64_t end = triage_window(triage, depth).end, lowest = UINT64_MAX;

    for (uint64_t at = triage->frames->sp; at < end; at += V8_WORD) {
        uint64_t first = triage_word(triage, at);
        if (first % V8_WORD || !triage_is_writable(triage, first) ||
            address_space_segment(&triage->snapshot->space, first) == stack)
            continue;
        for (uint64_t slot = first; slot < lowest && slot - first < REACH; slot += V8_WORD) {
            uint64_t value = triage_word(triage, slot);
            if (!v8_is_object(value) && !v8_is_integer(value))
                break;
            if (v8_is(v8, value, V8_MESSAGE))
                lowest = slot;
        }
    }
    return triage_word(triage, lowest);
}

/* A map points to the one that it was derived from, and the first to the constructor. */
static const char *class_name(struct v8 *v8, uint64_t object)
{
    enum { MAP_CONSTRUCTOR = 32, MAX_DERIVATIONS = 64 };
    uint64_t at = v8_field(v8, object, 0), shared = 0;

    for (unsigned i = 0; i < MAX_DERIVATIONS && !shared; i++) {
        at = v8_field(v8, at, MAP_CONSTRUCTOR);
        shared = v8_shared_info(v8, at);
    }
    return shared ? v8_function_name(v8, shared) : NULL;
}

static void describe_exception(struct v8 *v8, struct triage *triage, uint64_t thrown)
{
    struct inquest_verdict *verdict = triage->verdict;

    if (!v8_is(v8, thrown, V8_ERROR)) {
        verdict->message = v8_text(v8, thrown);
        return;
    }
    const char *text = v8_text(v8, v8_property(v8, thrown, "message"));
    verdict->detail = class_name(v8, thrown);
    verdict->message = verdict->detail && text
                           ? arena_format(triage->arena, "%s: %s", verdict->detail, text)
                           : text ?: verdict->detail;
}

/* Callbacks have no names and methods no class, so two bugs can have the same stack of names. The
 * text of the program's line tells them apart, and unlike its number stays as other lines change.
 */
static void add_site_to_detail(struct v8 *v8, struct triage *triage,
                               const struct inquest_named_frame *thrower)
{
    struct inquest_verdict *verdict = triage->verdict;
    uint32_t hash = thrower && !thrower->is_inferred ? v8_line_hash(v8, thrower->location) : 0;

    /* One handler may throw the errors of many bugs again. */
    if (hash && verdict->error_origin)
        hash += v8_line_hash(v8, verdict->error_origin);
    if (hash)
        verdict->detail =
            arena_format(triage->arena, "%s, site %06x", verdict->detail ?: "Exception", hash >> 8);
}

static const struct inquest_named_frame *innermost_own_script(const struct triage *triage)
{
    for (size_t i = 0; i < triage->crashed->count; i++) {
        const struct inquest_named_frame *frame = &triage->crashed->named[i];
        if (frame->kind == INQUEST_FRAME_RUNTIME && !frame->is_internal)
            return frame;
    }
    return NULL;
}

static void find_error_origin(struct v8 *v8, struct triage *triage, uint64_t error,
                              const struct inquest_named_frame *thrower)
{
    struct inquest_location origin = v8_error_origin(v8, error);

    if (!origin.file || !origin.function ||
        (thrower && thrower->location->file == origin.file &&
         thrower->location->function == origin.function &&
         (!origin.line || thrower->location->line == origin.line)))
        return;
    triage->verdict->error_origin = arena_copy(triage->arena, &origin, sizeof origin);
}

/* Node has printed the error, which left its stack as text: in a hidden property, or in the first
 * field of the record there. */
static const char *stack_text(struct v8 *v8, uint64_t error)
{
    enum { MOST_PROPERTIES = 4 };

    for (uint64_t i = 0; i < MOST_PROPERTIES; i++) {
        uint64_t value = v8_property_at(v8, error, i);
        const char *text =
            v8_text(v8, v8_is_string(v8, value) ? value : v8_field(v8, value, V8_WORD));
        if (text && strstr(text, "\n    at ") && value != v8_property(v8, error, "message"))
            return text;
    }
    return NULL;
}

/* Takes the first line of that text that is the program's own, such as "at f (/app/a.js:7:11)". */
static void locate_error(struct v8 *v8, struct triage *triage, uint64_t error)
{
    static const char mark[] = "\n    at ";
    struct inquest_verdict *verdict = triage->verdict;
    const char *text = stack_text(v8, error) ?: "",
               *message = v8_text(v8, v8_property(v8, error, "message")) ?: "",
               *after = strstr(text, message);

    /* The message comes first, and may quote another error's stack. */
    for (const char *at = after ? strstr(after + strlen(message), mark) : NULL; at;
         at = strstr(at, mark)) {
        at += strlen(mark);
        char *line = arena_format(triage->arena, "%.*s", (int)strcspn(at, "\n"), at);
        char *open = line ? strstr(line, " (") : NULL, *path = open ? open + 2 : line;
        char *column = path ? strrchr(path, ':') : NULL;
        if (!column ||
            !text_matches_any(path, WORDS("/*:[0-9]*:[0-9]*", "file:///*:[0-9]*:[0-9]*")))
            continue;
        *column = '\0';
        const char *file = strrchr(path, '/') + 1;
        verdict->location = file;
        verdict->detail =
            arena_format(triage->arena, "%s from %.*s in %.*s", verdict->detail ?: "Error",
                         open ? (int)(open - line) : INT_MAX, open ? line : "<anonymous>",
                         (int)strcspn(file, ":"), file);
        return;
    }
}

/* Node leaves a core only with --abort-on-uncaught-exception. V8 then traps at the throw, once it
 * has made a message object for the exception. A rejected promise is noticed later, by Node's own
 * JavaScript, and so is an error at the top level of an ES module. */
bool v8_explain_uncaught(struct v8 *v8, struct triage *triage)
{
    enum { MESSAGE_EXCEPTION = 32 };
    const struct inquest_named_frame *script = innermost_javascript(triage);
    size_t depth = script ? (size_t)(script->machine - triage->frames) : V8_ENDING_DEPTH;

    if (triage->signal.number == LINUX_SIGABRT && script && script->location->file &&
        text_matches_any(script->location->file,
                         WORDS("node:internal/process/promises", "node:internal/modules/run_main",
                               "node:internal/process/esm_loader"))) {
        uint64_t error = find_error_argument(v8, triage, script->machine);
        describe_exception(v8, triage, error);
        locate_error(v8, triage, error);
        triage->verdict->throw_site_gone = true;
        return triage_conclude(triage, "uncaught-exception", "%s",
                               strstr(script->location->file, "promises")
                                   ? "A promise was rejected, and nothing handled that."
                                   : "An ES module threw an exception that nothing caught.");
    }
    bool is_named =
        v8_find_function(v8, triage, "v8::internal::Isolate::CreateMessageOrAbort") >= 0;
    if ((triage->signal.number != LINUX_SIGTRAP && triage->signal.number != LINUX_SIGILL) ||
        !(is_named || (v8_find_function(v8, triage, "v8::base::OS::Abort") == 0 &&
                       !triage_function(triage, 1))))
        return false;
    uint64_t thrown = v8_field(v8, find_message(v8, triage, depth), MESSAGE_EXCEPTION);
    if (!is_named && !thrown)
        return false;
    describe_exception(v8, triage, thrown);
    const struct inquest_named_frame *thrower = innermost_own_script(triage);
    find_error_origin(v8, triage, thrown, thrower);
    add_site_to_detail(v8, triage, thrower);
    return triage_conclude(triage, "uncaught-exception",
                           "It threw a JavaScript exception that nothing caught.");
}
