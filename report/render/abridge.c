#include "report/render/abridge.h"

#include "report/clip.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

static const char GAP[] = "...";
enum { GAP_LENGTH = sizeof GAP - 1 };

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The length of "operator<<" and its like, whose signs are no brackets; else 0. */
static size_t operator_length(const char *name, const char *at)
{
    static const char *const signs[] = {"()", "<=>", "<<=", ">>=", "<<", ">>",
                                        "<=", ">=",  "->",  "<",   ">"};
    const size_t word = strlen("operator");

    if (*at != 'o' || !starts_with(at, "operator") ||
        (at > name && (isalnum((unsigned char)at[-1]) || at[-1] == '_')))
        return 0;
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (starts_with(at + word, signs[i]))
            return word + strlen(signs[i]);
    return 0;
}

/* The bracket that closes the list at `at`, or NULL. Inside parentheses, < and > may compare. */
static const char *closing_bracket(const char *name, const char *at)
{
    bool is_round = *at++ == '(';

    for (int parentheses = 0, angles = 0; *at; at++) {
        size_t skipped = starts_with(at, "->") ? 2 : operator_length(name, at);
        if (skipped)
            at += skipped - 1;
        else if (*at == '(')
            parentheses++;
        else if (*at == ')' && !parentheses--)
            return is_round ? at : NULL;
        else if (!is_round && !parentheses && *at == '<')
            angles++;
        else if (!is_round && !parentheses && *at == '>' && !angles--)
            return at;
    }
    return NULL;
}

/* Some brackets hold the name itself: C++'s "(anonymous namespace)" and "<lambda()>", Go's
 * "main.(*Cart).Total", and Rust's "<Type as Trait>::method". */
static bool opens_list(const char *name, const char *at, const char *brackets)
{
    return at > name && strchr(brackets, *at) && at[-1] != '.' &&
           !starts_with(at, "(anonymous namespace)") && !starts_with(at, "<lambda");
}

/* Returns the length of the result. */
static size_t empty_lists(const char *name, const char *brackets, char out[MAX_ABRIDGED_NAME])
{
    const size_t most = MAX_ABRIDGED_NAME - 2 * sizeof GAP;
    size_t length = 0;
    const char *at = name;

    while (*at && length < most) {
        size_t kept = operator_length(name, at);
        bool is_trait = *name == '<' && strchr(brackets, '<') && starts_with(at, " as ");
        const char *end = !kept && (is_trait || opens_list(name, at, brackets))
                              ? closing_bracket(name, at)
                              : NULL;
        if (!kept)
            kept = is_trait ? strlen(" as ") : 1;
        while (kept-- && length < most)
            out[length++] = *at++;
        if (end && end - at > GAP_LENGTH) {
            length += (size_t)sprintf(out + length, "%s", GAP);
            at = end;
        }
    }
    out[length] = *at;
    if (!*at)
        return length;
    length = clipped_length(out, length);
    return length + (size_t)sprintf(out + length, "%s", GAP);
}

const char *abridge_name(const char *name, size_t room, char buffer[MAX_ABRIDGED_NAME])
{
    if (strlen(name) <= room)
        return name;
    if (empty_lists(name, "(", buffer) > MIN(room, MAX_ABRIDGED_NAME / 2))
        empty_lists(name, "(<", buffer);
    return buffer;
}

const char *abridge_path(const char *path, size_t room)
{
    const char *end = path + strlen(path), *tail = path;

    if ((size_t)(end - path) <= room)
        return path;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        tail = slash;
        if (GAP_LENGTH + (size_t)(end - tail) <= room)
            break;
    }
    return tail - path > GAP_LENGTH ? tail : path;
}
