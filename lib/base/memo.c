#include "lib/base/memo.h"

#include "lib/base/shortage.h"

#include <string.h>
#include <xxhash.h>

/* One run must not crowd all else out of the place where answers are saved. */
enum { MAX_UNSAVED = 1024 };

uint64_t memo_question(enum memo_topic topic, uint64_t subject, uint64_t detail)
{
    const uint64_t parts[] = {topic, subject, detail};

    return XXH3_64bits(parts, sizeof parts);
}

struct memo_answer *memo_add(struct memo *memo, uint64_t question, size_t count)
{
    struct memo_answer *answer =
        arena_allocate(memo->arena, 1, sizeof *answer + count * sizeof *answer->numbers);

    if (!answer || !table_put(&memo->answers, question, answer))
        return NULL;
    answer->question = question;
    answer->count = count;
    return answer;
}

const struct memo_answer *memo_put(struct memo *memo, uint64_t question, const uint64_t *numbers,
                                   size_t count, bool is_lasting)
{
    struct memo_answer *answer = shortage_check() ? NULL : memo_add(memo, question, count);

    if (answer && count)
        memcpy(answer->numbers, numbers, count * sizeof *numbers);
    if (answer && is_lasting && memo->unsaved.count < MAX_UNSAVED)
        ARRAY_PUSH(&memo->unsaved, answer);
    return answer;
}

void memo_deinit(struct memo *memo)
{
    table_deinit(&memo->answers);
    free(memo->unsaved.items);
}
