/* The text that the program gave to its own fatal(), whose frames chain.c has marked. Text
 * that was made at run time could be any of the program's data, so it is read only as a value in a
 * literal format. */
#include "lib/base/known_libraries.h"
#include "lib/triage/calls/call_format.h"
#include "lib/triage/known_frames.h"
#include "lib/triage/own_fatal/callers.h"
#include "lib/triage/own_fatal/condition.h"
#include "lib/triage/own_fatal/printed_text.h"
#include "lib/triage/own_fatal/used_arguments.h"

#include <inttypes.h>

/* The first literal of several words, of those that the function hands on. */
static const char *given_text(const struct call_arguments *arguments, unsigned used)
{
    bool has_gaps = false;

    for (unsigned i = 0; i < MAX_ARGUMENTS; i++) {
        const char *text = used >> i & 1 ? call_literal(arguments, i) : NULL;
        if (text && strchr(text, ' ') && !(i && is_pretty_function(text)))
            return arguments->is_variadic && !arguments->is_clone
                       ? call_format(arguments, i, &has_gaps)
                       : text;
    }
    return NULL;
}

/* The outermost function with a text decides: the inner ones may add a banner of their own. */
static const char *chain_text(const struct triage *triage, const struct inquest_named_frame *first,
                              const struct inquest_named_frame *caller)
{
    const char *text = NULL;
    unsigned used = 0;

    for (size_t index = frame_index(triage, first); index < frame_index(triage, caller); index++) {
        struct call_arguments arguments = call_arguments_read(triage, index);
        used = arguments.entry ? used_arguments(&arguments, used) : 0;
        text = given_text(&arguments, used) ?: text;
    }
    return text;
}

/* Of a function that may have been inlined or cloned, or have left by a tail call. */
static struct call_arguments arguments_of(const struct triage *triage,
                                          const struct inquest_named_frame *frame)
{
    size_t index = frame_index(triage, frame);
    struct call_arguments arguments = {triage, index, .is_gone = true}, unknown = arguments;

    if (frame->kind == INQUEST_FRAME_TAIL_CALL)
        return frame[1].kind == INQUEST_FRAME_TAIL_CALL
                   ? unknown
                   : call_arguments_as_passed(triage, index - 1);
    if (frame->kind == INQUEST_FRAME_MACHINE)
        arguments = call_arguments_read(triage, index);
    if (arguments.is_clone)
        arguments = unknown;
    arguments.named = frame;
    return arguments;
}

/* What the program passed to `frame`, the outermost function of its fatal() chain. */
static struct call_arguments outermost_arguments(const struct triage *triage,
                                                 const struct inquest_named_frame *frame)
{
    struct call_arguments arguments = arguments_of(triage, frame);

    /* Without DWARF, a function that has left by a tail call has no frame. Nor does the DWARF of a
     * clone always say where its arguments went. */
    if (frame->kind == INQUEST_FRAME_MACHINE && !arguments.is_direct &&
        frame[1].kind != INQUEST_FRAME_TAIL_CALL && !call_place(&arguments, frame[1].location).file)
        return call_arguments_as_passed(triage, frame_index(triage, frame));
    return arguments;
}

/* Sets the location, and the detail, if the arguments from `first` on hold them. */
static void read_check(struct triage *triage, const struct call_arguments *arguments,
                       unsigned first, const struct inquest_named_frame *caller)
{
    struct passed_place place = call_place(arguments, caller->location);

    if (!place.file)
        return;
    triage->verdict->location = arena_format(triage->arena, "%s:%" PRIu32, place.file, place.line);
    triage->verdict->detail = check_condition(arguments, first, place, caller);
}

void add_own_last_words(struct triage *triage)
{
    struct inquest_verdict *verdict = triage->verdict;
    const struct inquest_named_frame *first = frame_outside(triage, 0, LIBRARY_C),
                                     *caller = triage->crashed->named + verdict->dying_frames;
    struct printed_text printed = {0};

    if (!first || frame_library(triage, first) != LIBRARY_NONE)
        return;
    if (first > triage->crashed->named &&
        function_is_among(first[-1].location->function, signal_senders))
        printed = text_printed_before_abort(triage, frame_index(triage, first));
    if (caller > first) {
        struct call_arguments outermost = outermost_arguments(triage, caller - 1);
        verdict->message = chain_text(triage, first, caller);
        read_check(triage, &outermost, 0, caller);
        /* The compiler may have put the arguments into the function's code. */
        if (!verdict->location && printed.text && caller == first + 1)
            read_check(triage, &printed.arguments, printed.first_value, caller);
    }
    verdict->message = verdict->message ?: verdict->detail ?: printed.text;
    if (verdict->detail)
        triage_conclude(triage, "assertion", "One of the program's own checks failed.");
    else if (verdict->message && triage->signal.number == LINUX_SIGABRT)
        triage_conclude(triage, "abort", "It reported a fatal error, and aborted.");
}
