/* The words of a search. */
#pragma once

#include "report/check.h"

/* A C++ name is searched, and kept for searches, as the words between these. */
#define WORD_SEPARATORS " \t\r\n<>(),[]"

enum { MAX_SEARCH_WORDS = 32 };

struct search_words {
    char *copy;
    const char *words[MAX_SEARCH_WORDS]; /* in lower case */
    size_t count;
    /* Unless empty, the whole search may be the start of an id or a hash, which has these digits.
     */
    char digits[ID_LENGTH + 1];
};

/* False if there are too many words, or no memory. */
bool search_words_init(struct search_words *words, const char *search);
void search_words_deinit(struct search_words *words);

/* A bit for each word that the text holds. */
uint32_t search_words_find(const struct search_words *words, const char *text, bool is_lower_case);
