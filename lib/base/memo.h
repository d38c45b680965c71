/* Answers that are lists of numbers, each under a hash of its question, so that they can be kept
 * between runs without knowing what they mean. A zeroed one with an arena is empty. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/array.h"
#include "lib/base/table.h"

enum memo_topic {
    MEMO_SYMBOL,
    MEMO_SYMBOL_GAP,
    MEMO_COLD_PARENT,
    MEMO_FOLDED_CALLEE,
    MEMO_DECLARATION,
    MEMO_OTHER_INLININGS,
    MEMO_GOOGLETEST
};

struct memo_answer {
    uint64_t question;
    size_t count;
    uint64_t numbers[];
};

struct memo {
    struct arena *arena;
    struct table answers;
    ARRAY(const struct memo_answer *) unsaved;
};

uint64_t memo_question(enum memo_topic topic, uint64_t subject, uint64_t detail);

/* NULL if it has not been answered. */
static inline const struct memo_answer *memo_get(const struct memo *memo, uint64_t question)
{
    return table_get(&memo->answers, question);
}

/* For an answer that is one number. */
static inline bool memo_get_number(const struct memo *memo, uint64_t question, uint64_t *number)
{
    const struct memo_answer *answer = memo_get(memo, question);

    *number = answer && answer->count ? answer->numbers[0] : 0;
    return answer;
}

/* Adds an answer that is all zeros, for the caller to fill in. NULL when out of memory. */
struct memo_answer *memo_add(struct memo *memo, uint64_t question, size_t count);

/* Adds a copy of the numbers, and if `is_lasting`, lists it as unsaved. NULL if memory has run out,
 * since the numbers may then be wrong. */
const struct memo_answer *memo_put(struct memo *memo, uint64_t question, const uint64_t *numbers,
                                   size_t count, bool is_lasting);

void memo_deinit(struct memo *memo);
