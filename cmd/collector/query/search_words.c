#include "cmd/collector/query/search_words.h"

#include <ctype.h>
#include <string.h>

/* A word such as "facade" or "db-1001" is likely to start one of a million ids by chance, so a
 * search that looks like one needs more digits. */
enum { SHORTEST_ID = 6, SHORTEST_DOUBTFUL_ID = 10 };

/* An id may have been copied with spaces, or with the dashes of a UUID. */
static void read_digits(struct search_words *words)
{
    size_t count = 0;
    const char *at = words->copy;

    for (; *at; at++)
        if (isxdigit((unsigned char)*at) && count < ID_LENGTH)
            words->digits[count++] = *at;
        else if (!isspace((unsigned char)*at) && *at != '-')
            break;
    bool is_doubtful = !strpbrk(words->copy, "0123456789") || !strstr(words->copy, words->digits);
    if (*at || count < (is_doubtful ? SHORTEST_DOUBTFUL_ID : SHORTEST_ID))
        *words->digits = '\0';
}

bool search_words_init(struct search_words *words, const char *search)
{
    *words = (struct search_words){strdup(search)};
    if (!words->copy)
        return false;
    for (char *at = words->copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    read_digits(words);

    bool is_only_signs = !search[strspn(search, WORD_SEPARATORS)];
    for (char *rest = words->copy, *word;
         (word = strsep(&rest, is_only_signs ? " \t\r\n" : WORD_SEPARATORS));) {
        if (*word && words->count == MAX_SEARCH_WORDS)
            return false;
        if (*word)
            words->words[words->count++] = word;
    }
    return true;
}

void search_words_deinit(struct search_words *words)
{
    free(words->copy);
}

uint32_t search_words_find(const struct search_words *words, const char *text, bool is_lower_case)
{
    uint32_t found = 0;

    for (size_t i = 0; text && i < words->count; i++)
        if (is_lower_case ? strstr(text, words->words[i]) : strcasestr(text, words->words[i]))
            found |= 1U << i;
    return found;
}
