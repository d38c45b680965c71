/* A Rust panic, or a failed allocation, that ended in an abort.
 *
 * Every panic goes through four frames of the standard library. Innermost first, they are the
 * function that calls the hook, a closure that holds the payload, a marker for backtraces, and the
 * panic handler. What those hold identifies them even in a stripped program. */
#include "lib/base/text.h"
#include "lib/triage/calls/call_values.h"
#include "lib/triage/known_frames.h"
#include "lib/triage/rust/payload.h"
#include "lib/triage/text_layout.h"

#include <inttypes.h>
#include <sys/param.h>

enum { DEPTH = 48, NEAR = 16, MAX_FRAME_WORDS = 80, CLOSURE = 1, HANDLER = 3 };

#define FIND(depth, ...) TRIAGE_FIND_FUNCTION(triage, depth, LIBRARY_RUST, __VA_ARGS__)

struct panic {
    size_t hook; /* the frame that calls it */
    const char *location;
    struct rust_payload payload;
};

/* Empty for a frame that is too large to be one of a panic's four. */
static struct stack_window frame_extent(const struct triage *triage, size_t index)
{
    struct stack_window frame = {triage->frames[index].sp, triage->frames[index + 1].sp};
    return frame.end - frame.start <= MAX_FRAME_WORDS * triage->word_size
               ? frame
               : (struct stack_window){0};
}

static bool holds(const struct triage *triage, struct stack_window words, uint64_t value)
{
    for (uint64_t at = words.start; at < words.end; at += triage->word_size)
        if (triage_word(triage, at) == value)
            return true;
    return false;
}

/* A Location is a constant: the file's name and its length, the line and the column. */
static const char *read_location(const struct triage *triage, uint64_t address)
{
    uint64_t word = triage->word_size;

    if (address % word || !module_map_find(triage->modules, triage_word(triage, address)))
        return NULL;
    const char *file =
        counted_text(triage, triage_word(triage, address), triage_word(triage, address + word));
    uint64_t line = triage_number(triage, address + 2 * word, 4),
             column = triage_number(triage, address + 2 * word + 4, 4);
    const char *extension = file ? strrchr(file, '.') : NULL;
    return extension && strcmp(extension, ".rs") == 0 && line && column
               ? arena_format(triage->arena, "%s:%" PRIu64 ":%" PRIu64, file, line, column)
               : NULL;
}

/* Any frame may have leftovers of an earlier panic in its gaps. The present one's location is in
 * the handler's frame too, unless the payload is so small that all went by registers. */
static const char *find_location(const struct triage *triage, size_t hook, uint64_t *address)
{
    struct stack_window own = frame_extent(triage, hook),
                        closure = frame_extent(triage, hook + CLOSURE),
                        handler = frame_extent(triage, hook + HANDLER);
    uint64_t word = triage->word_size;
    bool is_small =
        closure.end - closure.start <= 2 * word && handler.end - handler.start <= 2 * word;
    const char *location = NULL;

    for (uint64_t at = own.start; at < own.end && !location; at += word)
        if (module_map_find(triage->modules, *address = triage_word(triage, at)) &&
            (is_small || holds(triage, handler, *address)))
            location = read_location(triage, *address);
    return location;
}

static bool read_panic(const struct triage *triage, size_t hook, struct panic *panic)
{
    struct stack_window own = frame_extent(triage, hook),
                        closure = frame_extent(triage, hook + CLOSURE);
    uint64_t word = triage->word_size, location = 0;
    int best = 0;

    *panic = (struct panic){hook, find_location(triage, hook, &location)};
    for (uint64_t at = own.start; at < own.end && panic->location; at += word) {
        uint64_t pointer = triage_word(triage, at);
        struct rust_payload payload;
        if (pointer < closure.start || pointer >= closure.end ||
            !rust_payload_read(triage, at, &payload))
            continue;
        /* What the hook was given has the location next, or next but one. The frame also has the
         * payload as another trait object, which may be no string. */
        bool is_hooks =
            holds(triage, (struct stack_window){at + 2 * word, at + 4 * word}, location);
        int rank = 1 + 2 * is_hooks + !!payload.text;
        if (rank > best) {
            best = rank;
            panic->payload = payload;
        }
    }
    return best;
}

/* The outermost, since a hook may panic in turn. */
static bool find_panic(const struct triage *triage, struct panic *panic)
{
    static const char *const names[] = {"std::panicking::panic_with_hook",
                                        "std::panicking::rust_panic_with_hook", NULL};
    struct panic each;
    bool is_found = false;

    for (size_t i = 1; i < DEPTH && i + HANDLER + 1 < triage->frame_count; i++) {
        const char *function = triage_function(triage, i);
        bool is_named = function_is_among(function, names);
        if (triage->frames[i].trust == INQUEST_TRUST_SCAN)
            break;
        if ((is_named || !function) && (read_panic(triage, i, &each) || is_named)) {
            *panic = each;
            is_found = true;
        }
    }
    return is_found;
}

/* The first panic has been unwinding the stack, and its location is lost. */
static bool conclude_unwound(struct triage *triage, struct rust_payload first, const char *then)
{
    triage->verdict->message = first.text;
    triage->verdict->detail = first.is_literal ? first.text : NULL;
    triage->verdict->throw_site_gone = true;
    return triage_conclude(triage, "panic",
                           "The Rust program panicked. That unwound to %s, so the stack no longer "
                           "shows where it was raised.",
                           then);
}

/* The part of a message of the standard library's that says which of its checks failed, or NULL. */
static const char *failed_check(const char *message)
{
    static const char *const starts[] = {"called `Option::unwrap()`",
                                         "called `Result::unwrap()`",
                                         "index out of bounds",
                                         "range start index",
                                         "range end index",
                                         "slice index starts",
                                         "capacity overflow",
                                         "attempt to divide",
                                         "attempt to calculate the remainder",
                                         "attempt to add",
                                         "attempt to subtract",
                                         "attempt to multiply",
                                         "attempt to shift",
                                         "attempt to negate",
                                         "internal error: entered unreachable code",
                                         "not implemented",
                                         "not yet implemented",
                                         NULL};

    return message ? text_find_prefix(message, starts) : NULL;
}

static bool explain_panic(struct triage *triage, struct panic panic)
{
    static const struct {
        const char *text, *then;
        unsigned later_panics;
    } sequels[] = {
        {"panic in a function that cannot unwind", "a function that cannot unwind"},
        {"panic in a destructor during cleanup", "a destructor that panicked too", 1},
    };
    struct rust_payload first = {0};

    for (size_t i = 0; i < LENGTH(sequels) && panic.payload.is_literal; i++)
        if (strcmp(panic.payload.text, sequels[i].text) == 0) {
            rust_payload_in_flight(triage, sequels[i].later_panics, &first);
            return conclude_unwound(triage, first, sequels[i].then);
        }
    /* Older versions abort straight after the hook of a second panic. */
    int abort = TRIAGE_FIND_FUNCTION(triage, NEAR, LIBRARY_C, "abort");
    if (abort >= 0 && panic.hook <= (size_t)abort + 2 && rust_payload_in_flight(triage, 0, &first))
        return conclude_unwound(triage, first, "a destructor that panicked too");

    triage->verdict->message = panic.payload.text;
    triage->verdict->location = panic.location;
    triage->verdict->detail = failed_check(panic.payload.text);
    /* With no names, the frames that a signature takes are the same for every panic. */
    if (!triage->verdict->detail && !triage_function(triage, panic.hook + HANDLER + 1))
        triage->verdict->detail = panic.location;
    return triage_conclude(triage, "panic", "The Rust program panicked%s%s.",
                           panic.location ? " at " : "", panic.location ?: "");
}

/* A Layout is a size and an alignment, in an order that varies by version. Either may be 0 here. */
static uint64_t size_in_layout(uint64_t first, uint64_t second)
{
    enum { MAX_ALIGNMENT = 1 << 29 };
    uint64_t larger = MAX(first, second), smaller = MIN(first, second);

    if (smaller)
        return __builtin_popcountll(smaller) == 1 ? larger : 0;
    return larger > MAX_ALIGNMENT || __builtin_popcountll(larger) != 1 ? larger : 0;
}

static uint64_t failed_size(const struct triage *triage, size_t handler)
{
    int marker = FIND(NEAR, "std::sys::backtrace::__rust_end_short_backtrace*");
    uint64_t first, second;

    /* Recent versions pass that a closure, which holds the Layout. */
    if (marker >= 0 && triage_call_argument(triage, (size_t)marker + 1, 0, &first))
        return size_in_layout(triage_word(triage, first),
                              triage_word(triage, first + triage->word_size));
    if (function_is_among(triage_function(triage, handler + 1),
                          WORDS("alloc::raw_vec::handle_error")))
        handler++;
    return size_in_layout(triage_call_argument(triage, handler + 1, 0, &first) ? first : 0,
                          triage_call_argument(triage, handler + 1, 1, &second) ? second : 0);
}

/* A guard whose destructor aborts is the usual way to forbid unwinding. The count of panics is
 * that of all threads. */
static bool aborts_while_panicking(const struct triage *triage)
{
    int abort = FIND(NEAR, "std::process::abort");
    struct module *module =
        abort < 0 ? NULL : module_map_find(triage->modules, triage->frames[abort].lookup_address);

    return module &&
           triage_word(triage, module_variable(triage->modules, module,
                                               "std::panicking::panic_count::GLOBAL_PANIC_COUNT"));
}

bool explain_rust_panic(struct triage *triage)
{
    struct rust_payload first;
    struct panic panic;

    if (!triage_is_abort_or_trap(triage))
        return false;
    if (find_panic(triage, &panic))
        return explain_panic(triage, panic);

    int handler = FIND(NEAR, "alloc::alloc::handle_alloc_error");
    if (handler >= 0) {
        uint64_t size = failed_size(triage, (size_t)handler);
        if (size)
            triage->verdict->message =
                arena_format(triage->arena, "memory allocation of %" PRIu64 " bytes failed", size);
        return triage_conclude(triage, "abort", "The Rust program could not allocate memory.");
    }
    return aborts_while_panicking(triage) && rust_payload_in_flight(triage, 0, &first) &&
           conclude_unwound(triage, first, "a destructor that aborted");
}
