#include "cmd/common/shell_word.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static bool needs_quotes(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("/._-+,:@", *at))
            return true;
    return !*text;
}

struct shell_word shell_word(const char *text)
{
    const char *quote = needs_quotes(text) ? "'" : "";
    struct shell_word word;
    char *end = stpcpy(word.text, quote);

    for (; *text && end < word.text + sizeof word.text - sizeof "'\\'''"; text++)
        end = stpcpy(end, *text == '\'' ? "'\\''" : (char[]){*text, '\0'});
    stpcpy(end, quote);
    return word;
}
