#include "lib/triage/own_fatal/condition.h"

#include "lib/base/text.h"

bool is_pretty_function(const char *text)
{
    const char *open = strchr(text, '('), *close = strrchr(text, ')'), *space = strchr(text, ' ');

    return open && close && space && space < open && is_identifier_character(space[-1]) &&
           !strchr(text, '%') && strcspn(text, "=!|+-") > (size_t)(open - text) &&
           (is_identifier_character(open[-1]) || open[-1] == '>') &&
           (!close[1] || text_starts_with(close, ") const") || text_starts_with(close, ") ["));
}

/* Prose has words side by side. An expression has operators between them, except within brackets
 * and quotes, as in `(unsigned long)n > 0 && "no room"`. */
static bool is_expression(const char *text)
{
    bool is_quoted = false, has_operator = false, follows_word = false;
    int depth = 0;

    for (const char *at = text; *at; at++) {
        is_quoted ^= *at == '"';
        depth += is_quoted ? 0 : (*at == '(') - (*at == ')');
        has_operator |= !is_quoted && strchr("=<>!&|([", *at) && (*at != '!' || at[1]);
        if (*at == ' ')
            continue;
        bool is_word = !is_quoted && !depth && is_identifier_character(*at);
        if (is_word && follows_word && at[-1] == ' ')
            return false;
        follows_word = is_word || (!is_quoted && !depth && strchr(":,", *at));
    }
    return has_operator && !depth && !is_quoted;
}

static bool names_function(const char *text, const struct inquest_named_frame *frame)
{
    const char *function = frame->location->function,
               *at = function ? strstr(function, text) : NULL;

    return at && (at == function || at[-1] == ':') && !is_identifier_character(at[strlen(text)]);
}

/* One word alone could be a name or a tag, so it counts only straight before the file, where
 * assert() has it. */
const char *check_condition(const struct call_arguments *arguments, unsigned first,
                            struct passed_place place, const struct inquest_named_frame *caller)
{
    static const char prefix[] = "assertion failed: ";

    for (unsigned i = first; i <= place.file_argument + 3; i++) {
        const char *text = i == place.file_argument ? NULL : call_literal(arguments, i);
        if (!text || (i && is_pretty_function(text)) || names_function(text, caller))
            continue;
        /* What follows a format is its values. */
        if (strchr(text, '%') && i > place.file_argument && !strstr(text, " % "))
            return NULL;
        if (strncasecmp(text, prefix, strlen(prefix)) == 0)
            return text + strlen(prefix);
        if (is_expression(text) || (!i && place.file_argument == 1 && !strchr(text, ' ')))
            return text;
        if (strchr(text, ' '))
            return NULL;
    }
    return NULL;
}
