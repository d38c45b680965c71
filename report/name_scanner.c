#include "report/name_scanner.h"

#include "lib/base/text.h"

#include <ctype.h>
#include <string.h>

bool name_has_at(const char *at, const char *text)
{
    return *at == *text && text_starts_with(at, text);
}

size_t name_operator_length(const char *name, const char *at)
{
    static const char *const signs[] = {"()", "<=>", "<<=", ">>=", "<<", ">>",
                                        "<=", ">=",  "->*", "->",  "<",  ">"};
    const size_t word = strlen("operator");

    if (!name_has_at(at, "operator") ||
        (at > name && (isalnum((unsigned char)at[-1]) || at[-1] == '_')))
        return 0;
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (name_has_at(at + word, signs[i]))
            return word + strlen(signs[i]);
    return 0;
}

const char *name_list_end(const char *name, const char *at)
{
    for (int depth = 1, parentheses = *at++ == '('; *at; at++) {
        /* Rust's older mangling spells an arrow with a dot. */
        size_t skipped = name_has_at(at, "->") || name_has_at(at - 1, " .>")
                             ? 2
                             : name_operator_length(name, at);
        const char *brackets = parentheses ? "()" : "<>()[]{}", *found = strchr(brackets, *at);
        parentheses += skipped ? 0 : (*at == '(') - (*at == ')');
        if (skipped)
            at += skipped - 1;
        else if (parentheses < 0)
            return NULL;
        else if (found && !(depth += (found - brackets) % 2 ? -1 : 1))
            return at;
    }
    return NULL;
}
