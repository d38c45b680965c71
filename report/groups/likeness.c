#include "report/groups/likeness.h"

#include "lib/base/known_code.h"

#include <string.h>

static bool is_same_function(const struct step *old, const struct step *new)
{
    if (old->name.whole == new->name.whole)
        return true;
    if (old->name.last_part != new->name.last_part ||
        (old->file && new->file && old->file != new->file))
        return false;
    return old->name.whole == old->name.last_part || (old->line && old->line == new->line);
}

static size_t find_step(const struct outline *outline, const struct step *step)
{
    size_t i = 0;

    while (i < outline->count && !is_same_function(step, &outline->steps[i]))
        i++;
    return i;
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
    return old->has_vague_cause ||
           (old->signal == portable_hash("SIGABRT") &&
            (!old->detail || old->detail == new->detail) &&
            (new->has_vague_cause || new->cause == portable_hash("assertion")));
}

static enum likeness compare_places(const struct step *old, const struct step *new)
{
    bool is_same_line = old->line && old->line == new->line;

    if (!old->build || old->build != new->build)
        return is_same_line ? LIKE_IN_ALL : LIKE_IN_FUNCTIONS;
    return old->offset == new->offset ? LIKE_IN_ALL
           : is_same_line             ? LIKE_IN_LINES
                                      : LIKE_BUT_ELSEWHERE;
}

bool outline_lacks_abort_kind(const struct outline *old)
{
    return old->has_vague_cause && old->library && old->count;
}

enum likeness outline_compare(const struct outline *old, const struct outline *new)
{
    bool knows_more =
        old->cause != new->cause || old->detail != new->detail || outline_lacks_abort_kind(old);
    enum likeness least = LIKE_IN_ALL;

    if (!new->signed_count || old->count < new->signed_count || !may_be_same_cause(old, new) ||
        !is_same_program(old, new, new->signed_count - 1))
        return UNLIKE;
    for (size_t i = 0; i < new->signed_count; i++) {
        const struct step *step = &new->steps[i];
        if (!is_same_function(&old->steps[i], step))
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

    if (old->is_other_thread && new->is_other_thread)
        return true;
    /* The signal was no part of the signature, and one cause stood for all that a handler raised.
     */
    if (old->cause != portable_hash("raised-signal") &&
        (!may_be_same_cause(old, new) || (old->cause != new->cause && !old->has_vague_cause)))
        return false;
    for (size_t i = 0; i < old->count; i++) {
        size_t index = find_step(new, &old->steps[i]);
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
    for (enum likeness wanted = LIKE_IN_ALL; count && wanted >= LIKE_IN_FUNCTIONS; wanted--) {
        const char *chosen = NULL;
        for (const struct candidate *each = candidates; each < candidates + count; each++) {
            if (outline_compare(old, &each->outline) != wanted ||
                (chosen && strcmp(chosen, each->hash) == 0) ||
                (wanted == LIKE_IN_FUNCTIONS && is_ruled_out(old, each->hash, candidates, count)))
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
