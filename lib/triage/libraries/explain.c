/* A crash in which a well-known library ended the process: the rows of `endings` are tried in turn.
 */
#include "lib/triage/known_frames.h"
#include "lib/triage/libraries/endings.h"
#include "lib/triage/libraries/literal.h"

enum { DEPTH = 12 };

/* The innermost frame, from the one at `index` outward, that is in neither the library nor the C
 * library. NULL if there is none. */
static const struct inquest_named_frame *frame_outside(const struct triage *triage, size_t index,
                                                       enum library library)
{
    for (size_t i = 0; i < triage->crashed->count; i++) {
        const struct inquest_named_frame *frame = &triage->crashed->named[i];
        if (frame->machine < triage->frames + index)
            continue;
        enum library owner = frame_library(triage, frame);
        if (owner != library && owner != LIBRARY_C)
            return frame;
    }
    return NULL;
}

/* `raiser` is the frame that raised the signal or called abort(), and `raisers_library` is its. */
static int find_ending(const struct triage *triage, const struct ending *ending,
                       const struct inquest_named_frame *raiser, enum library raisers_library)
{
    if (ending->functions)
        return frames_find_known(triage, triage->crashed, triage->frames, DEPTH, ending->library,
                                 ending->functions);
    return raisers_library == ending->library ? (int)(raiser->machine - triage->frames) : -1;
}

static const char *condition_before_message(const struct triage *triage,
                                            const struct ending *ending, size_t index,
                                            const char *text)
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

static bool conclude_from_words(struct triage *triage, const struct ending *ending, size_t index,
                                struct last_words words)
{
    triage->verdict->message = words.text;
    for (const struct message_form *form = ending->forms; form && form->pattern; form++) {
        const char *group = text_match(triage, words.text, form->pattern);
        if (!group)
            continue;
        if (group != words.text && !words.has_gaps)
            triage->verdict->detail =
                form->is_run_on ? condition_before_message(triage, ending, index, group) : group;
        return conclude(triage, ending, form->cause);
    }
    return conclude(triage, ending, ending->cause ? ending->cause : "abort");
}

static struct last_words read_words(const struct triage *triage, const struct ending *ending,
                                    size_t index)
{
    struct last_words words = {0};

    for (size_t i = 0; i < LENGTH(ending->places) && ending->places[i].origin && !words.text; i++)
        words = text_place_read(triage, &ending->places[i], index);
    return words;
}

bool explain_library_ending(struct triage *triage)
{
    if (!IS_AMONG((unsigned)triage->signal.number, LINUX_SIGABRT, LINUX_SIGTRAP, LINUX_SIGILL))
        return false;
    const struct inquest_named_frame *raiser = frame_outside(triage, 0, LIBRARY_C);
    enum library raisers_library = raiser && raiser->machine->trust != INQUEST_TRUST_SCAN
                                       ? frame_library(triage, raiser)
                                       : LIBRARY_COUNT;
    const struct ending *wordless = NULL;

    for (const struct ending *ending = endings; ending < endings + ending_count; ending++) {
        int index = find_ending(triage, ending, raiser, raisers_library);
        if (index < 0)
            continue;
        struct last_words words = read_words(triage, ending, (size_t)index);
        if (words.text)
            return conclude_from_words(triage, ending, (size_t)index, words);
        wordless = ending->cause ? ending : wordless;
    }
    return wordless && conclude(triage, wordless, wordless->cause);
}
