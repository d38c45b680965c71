/* The fault in words. */
#include "lib/base/array.h"
#include "lib/base/path.h"
#include "lib/fault/fault.h"

#include <inttypes.h>

static const struct place_words {
    const char *kind, *words;
} places[] = {
    {"unmapped", "where nothing is mapped"},
    {"non-canonical", "which is no valid address"},
    {"past-mapping", "just past the end of a mapping"},
    {"guard-page", "in the guard page of a thread's stack"},
    {"no-access", "in memory that may not be touched"},
    {"read-only", "in read-only memory"},
    {"code", "in the program's code"},
    {"data", "where there is data and no code"},
    {"misaligned", "which is not aligned as the instruction needs"},
};

static bool is_kind(const struct inquest_fault *fault, const char *kind)
{
    return fault->address_kind && strcmp(fault->address_kind, kind) == 0;
}

static bool is_access(const struct inquest_fault *fault, const char *access)
{
    return strcmp(fault->access, access) == 0;
}

/* "0x7f00, where nothing is mapped" */
static const char *address_words(const struct inquest_fault *fault, struct arena *arena)
{
    const char *words = NULL;

    for (size_t i = 0; i < LENGTH(places); i++)
        if (is_kind(fault, places[i].kind))
            words = places[i].words;
    return arena_format(arena, "0x%" PRIx64 "%s%s", fault->address, words ? ", " : "",
                        words ? words : "");
}

/* These are true of the pointer, and not of the address, which has an offset added. */
static const char *pointer_words(const struct inquest_fault *fault)
{
    return is_kind(fault, "poison") ? "a pattern that marks freed or unset memory"
           : is_kind(fault, "text") ? "what looks like text"
                                    : NULL;
}

/* What is wrong with the first step: "is null". */
static const char *fault_words(const struct inquest_fault *fault, struct arena *arena)
{
    const struct inquest_trail_step *step = fault->trail;
    const char *is = step->earlier ? "was" : "is", *address = address_words(fault, arena);

    if (is_access(fault, "divide"))
        return arena_format(arena, "%s zero", is);
    if (is_kind(fault, "null") && !step->is_index)
        return arena_format(arena, step->is_zero ? "%s null" : "%s a small number, not an address",
                            is);
    if (pointer_words(fault) && !step->is_index)
        return arena_format(arena, "%s %s", step->earlier ? "held" : "holds", pointer_words(fault));
    if (!address)
        return NULL;
    return arena_format(arena, step->is_index ? "puts it out of bounds, at %s" : "leads to %s",
                        address);
}

static const char *first_sentence(const struct inquest_fault *fault, const char *plain,
                                  struct arena *arena)
{
    const char *verb = is_access(fault, "write") ? "wrote" : "read",
               *to = is_access(fault, "write") ? " to" : "";
    const char *name = fault->trail_count ? fault->trail->expression : NULL,
               *address = address_words(fault, arena);
    const char *problem = name ? fault_words(fault, arena) : NULL;

    if (!address || (name && !problem))
        return NULL;
    if (pointer_words(fault) && (!name || fault->called) && !is_access(fault, "call"))
        return fault->called
                   ? arena_format(arena, "Inside %s(), it %s through a pointer that holds %s.",
                                  fault->called, verb, pointer_words(fault))
                   : arena_format(arena, "It %s through a pointer that holds %s.", verb,
                                  pointer_words(fault));
    if (name && fault->called)
        return is_kind(fault, "null")
                   ? arena_format(arena, "It %s through a null pointer, inside %s().", verb,
                                  fault->called)
                   : arena_format(arena, "Inside %s(), it %s%s %s.", fault->called, verb, to,
                                  address);
    if (name && (is_access(fault, "divide") || is_access(fault, "call")))
        return arena_format(arena, "It %s %s, which %s.",
                            is_access(fault, "call") ? "called" : "divided by", name, problem);
    if (name && fault->target)
        return arena_format(arena, "It %s%s %s, but %s %s.", verb, to, fault->target, name,
                            problem);
    if (name)
        return arena_format(arena, "It %s %s %s, which %s.", verb,
                            fault->trail->is_index ? "at index" : "through", name, problem);
    if (is_access(fault, "divide") || is_access(fault, "call") || is_kind(fault, "null"))
        return plain;
    return arena_format(arena, "It %s%s %s.", verb, to, address);
}

/* Without a C++ function's parameters. */
static int name_length(const char *function)
{
    const char *end = strrchr(function, ')');
    int depth = 0;

    for (const char *at = end && !strchr(end, ':') ? end : function; at > function; at--)
        if (!(depth += (*at == ')') - (*at == '(')))
            return (int)(at - function);
    return (int)strlen(function);
}

const char *fault_summary(const struct inquest_fault *fault, const char *plain, struct arena *arena)
{
    /* The address is as it should be, so the signal has said what was wrong. */
    bool keeps_plain = fault->has_address && !fault->address_kind;
    const char *first = keeps_plain ? plain : first_sentence(fault, plain, arena);
    const char *subject = keeps_plain                                       ? "The address"
                          : fault->called && is_kind(fault, "past-mapping") ? "The buffer"
                                                                            : "It";

    if (!first || !fault->trail_count ||
        (fault->trail_count == 1 && !fault->called && !keeps_plain))
        return first;
    const struct inquest_trail_step *origin = &fault->trail[fault->trail_count - 1];
    if (!origin->file || !origin->line)
        return arena_format(arena, "%s %s came from %s, in %.*s.", first, subject,
                            origin->expression, name_length(origin->function), origin->function);
    return arena_format(arena, "%s %s came from %s, in %.*s (%s:%u).", first, subject,
                        origin->expression, name_length(origin->function), origin->function,
                        origin->file + folder_length(origin->file), origin->line);
}
