/* A crash in which a well-known library ended the process: the rows of `endings` are tried in turn.
 */
#include "lib/triage/known_frames.h"
#include "lib/triage/libraries/endings.h"
#include "lib/triage/libraries/literal.h"

enum { DEPTH = 12 };

/* What every row of `endings` is compared with. */
struct innermost_calls {
    const struct inquest_named_frame *raiser; /* raised the signal, or called abort(); or NULL */
    enum library raisers_library;
    const char *called[DEPTH]; /* as called_symbol() gives them, from the raiser outward */
};

static struct innermost_calls read_innermost_calls(const struct triage *triage)
{
    struct innermost_calls stack = {frame_outside(triage, 0, LIBRARY_C)};

    if (!stack.raiser || stack.raiser->machine->trust == INQUEST_TRUST_SCAN)
        return (struct innermost_calls){0};
    stack.raisers_library = frame_library(triage, stack.raiser);
    for (size_t i = frame_index(triage, stack.raiser); i < DEPTH; i++)
        stack.called[i] = called_symbol(triage, i);
    return stack;
}

/* A function of the program's own that has left by a tail call is still known by the call to it. */
static int find_ending(const struct triage *triage, const struct innermost_calls *stack,
                       const struct ending *ending)
{
    if (!ending->functions) {
        bool is_raiser = stack->raiser && stack->raisers_library == ending->library &&
                         (ending->library != LIBRARY_NONE || !stack->raiser->location->function);
        return is_raiser ? (int)frame_index(triage, stack->raiser) : -1;
    }
    for (int i = 0; ending->library == LIBRARY_NONE && i < DEPTH; i++)
        if (function_is_among(stack->called[i], ending->functions))
            return i;
    return frames_find_known(triage, triage->crashed, triage->frames, DEPTH, ending->library,
                             ending->functions);
}

static const char *literal_start(const struct triage *triage, const struct ending *ending,
                                 size_t index, const char *text)
{
    const struct inquest_named_frame *checker = frame_outside(triage, index, ending->library);

    if (!checker)
        return NULL;
    return literal_prefix(triage,
                          module_map_find(triage->modules, checker->machine->lookup_address), text);
}

static bool conclude(struct triage *triage, const struct ending *ending, const char *cause)
{
    static const struct {
        const char *cause, *before, *after;
    } summaries[] = {
        {"assertion", "A check failed, and ", " ended the process."},
        {"heap-corruption", "The allocator, ",
         ", found its heap misused: a double free, an invalid free, or an earlier overrun."},
        {"panic", "The ", " program panicked."},
        {"uncaught-exception", "Nothing caught an exception that ", " threw."},
        {"abort", "It reported a fatal error through ", "."},
    };
    size_t i = 0;

    while (i + 1 < LENGTH(summaries) && strcmp(summaries[i].cause, cause) != 0)
        i++;
    return triage_conclude(triage, cause, "%s%s%s", summaries[i].before, ending->subject,
                           summaries[i].after);
}

static const char *location_in(const struct triage *triage, const char *text)
{
    for (const struct location_form *form = location_forms; form->file; form++) {
        const char *file = text_match(triage, text, form->file);
        const char *line = file ? text_match(triage, text, form->line) : NULL;
        if (line)
            return arena_format(triage->arena, "%s:%s", file, line);
    }
    return NULL;
}

static bool conclude_from_words(struct triage *triage, const struct ending *ending, size_t index,
                                struct last_words words)
{
    triage->verdict->message = words.text;
    triage->verdict->location = location_in(triage, words.text);
    for (const struct message_form *form = ending->forms; form && form->pattern; form++) {
        const char *group = text_match(triage, words.text, form->pattern);
        const char *detail = group == words.text || words.has_gaps ? NULL : group;
        if (detail && form->detail != DETAIL_WHOLE)
            detail = literal_start(triage, ending, index, group);
        if (!group ||
            (form->detail == DETAIL_IF_LITERAL && (!detail || strcmp(detail, group) != 0)))
            continue;
        triage->verdict->detail = detail;
        return conclude(triage, ending, form->cause);
    }
    return conclude(triage, ending, ending->cause ? ending->cause : "abort");
}

/* The row's function in that machine frame, inlined or not. NULL if it has left by a tail call. */
static const struct inquest_named_frame *running_frame(const struct triage *triage,
                                                       const struct ending *ending, size_t index)
{
    for (size_t i = 0; i < triage->crashed->count; i++) {
        const struct inquest_named_frame *frame = &triage->crashed->named[i];
        if (frame->machine == &triage->frames[index] && frame->kind != INQUEST_FRAME_TAIL_CALL &&
            function_is_among(frame->location->function, ending->functions))
            return frame;
    }
    return NULL;
}

static struct call_arguments arguments_of(const struct triage *triage,
                                          const struct innermost_calls *stack,
                                          const struct ending *ending, size_t index)
{
    const struct call_arguments unknown = {triage, index, .is_gone = true};
    struct call_arguments arguments = unknown;

    if (function_is_among(triage_function(triage, index), ending->functions))
        arguments = call_arguments_read(triage, index);
    else if (function_is_among(stack->called[index], ending->functions))
        arguments = call_arguments_as_passed(triage, index);
    if (arguments.is_clone)
        arguments = unknown;
    arguments.named = running_frame(triage, ending, index);
    return arguments;
}

static struct last_words read_words(const struct triage *triage,
                                    const struct innermost_calls *stack,
                                    const struct ending *ending, size_t index)
{
    struct call_arguments arguments = {0};
    struct last_words words = {0};

    for (const struct text_place *place = ending->places;
         place < ending->places + LENGTH(ending->places) && place->origin && !words.text; place++) {
        if (place->origin == ORIGIN_ARGUMENT && !arguments.triage)
            arguments = arguments_of(triage, stack, ending, index);
        if (place->origin != ORIGIN_OWN_POINTER || running_frame(triage, ending, index))
            words = text_place_read(triage, place, index, &arguments);
    }
    return words;
}

bool explain_library_ending(struct triage *triage)
{
    if (!triage_is_abort_or_trap(triage))
        return false;
    struct innermost_calls stack = read_innermost_calls(triage);
    const struct ending *best = NULL;
    struct last_words words = {0};
    size_t best_index = 0;

    for (const struct ending *ending = endings;
         ending < endings + ending_count && (!words.text || words.has_gaps); ending++) {
        int index = find_ending(triage, &stack, ending);
        if (index < 0)
            continue;
        struct last_words read = read_words(triage, &stack, ending, (size_t)index);
        if (words.text ? read.text && !read.has_gaps : read.text || ending->cause) {
            best = ending;
            best_index = (size_t)index;
            words = read;
        }
    }
    if (words.text)
        return conclude_from_words(triage, best, best_index, words);
    return best && conclude(triage, best, best->cause);
}
