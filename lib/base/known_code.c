#include "lib/base/known_code.h"

#include "lib/base/known_libraries.h"
#include "lib/base/libc_names.h"

#include <fnmatch.h>
#include <string.h>

bool function_is(const char *function, const char *name)
{
    const char *wanted = name, *after_star = NULL, *retry = NULL;

    for (;;) {
        if (*wanted == '*') {
            if (!*++wanted)
                return true;
            after_star = wanted;
            retry = function;
        } else if (*wanted && *wanted == *function) {
            wanted++;
            function++;
        } else if (!*wanted && strchr(strstr(name, "::") ? ".<[(" : ".<[", *function)) {
            return true;
        } else if (retry && !strchr("<[(", *retry)) {
            wanted = after_star;
            function = ++retry;
        } else {
            return false;
        }
    }
}

bool function_is_among(const char *function, const char *const *names)
{
    for (; function && names && *names; names++)
        if (function_is(function, *names))
            return true;
    return false;
}

/* fnmatch() is slow, and most texts lack even a pattern's first run of plain characters. */
static bool may_match(const char *text, const char *pattern)
{
    enum { MAX_RUN = 12 };
    char run[MAX_RUN + 1];
    const char *at = pattern + (*pattern == '*');
    size_t length = 0;

    for (; length < MAX_RUN && *at && *at != '*' && *at != '?' && *at != '[' && *at != '\\'; at++) {
        if (*pattern != '*' && text[length] != *at)
            return false;
        run[length++] = *at;
    }
    run[length] = '\0';
    return *pattern != '*' || strstr(text, run);
}

bool text_matches_any(const char *text, const char *const *patterns)
{
    for (; patterns && *patterns; patterns++)
        if (may_match(text, *patterns) && fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

static bool ends_with_parameters(const char *function)
{
    const char *close = strrchr(function, ')');
    return close && !strpbrk(close, ">:}");
}

static bool is_named_by(const struct known_library *library, const char *function, bool has_file)
{
    /* Rust's "<Type as Trait>::method" goes with the type. */
    if (library->names_lack_parameters && *function == '<')
        function++;
    return (function_is_among(function, library->reserved_names) ||
            (!has_file && function_is_among(function, library->common_names))) &&
           !(library->names_lack_parameters && ends_with_parameters(function));
}

enum library library_of_code(const char *module, const char *file, const char *function)
{
    if (module && (path_is_libc(module) || path_is_loader(module)))
        return LIBRARY_C;
    for (enum library each = 0; module && each < LIBRARY_COUNT; each++)
        if (text_matches_any(basename(module), known_libraries[each].modules))
            return each;
    for (enum library each = 0; each < LIBRARY_COUNT; each++)
        if ((file && text_matches_any(file, known_libraries[each].files)) ||
            (function && is_named_by(&known_libraries[each], function, file)))
            return each;
    return LIBRARY_NONE;
}

bool cause_is_deliberate(const char *cause)
{
    static const char *const causes[] = {
        "abort", "assertion", "uncaught-exception", "panic", "raised-signal", "trap", NULL};

    return text_matches_any(cause, causes);
}
