#include "lib/triage/libraries/literal.h"

#include "lib/base/cleanup.h"

#include <sys/param.h>

enum { BLOCK_SIZE = 64 << 10, MAX_SEARCHED = 256 << 20, MAX_COMPARISONS = 1 << 24 };

struct search {
    const struct triage *triage;
    const char *text;
    char *block; /* with room for a string that starts at its end */
    size_t longest;
    uint64_t bytes_left;
    int64_t comparisons_left;
};

/* glog's literal has a space after the condition. */
static void consider(struct search *search, const char *candidate)
{
    const char *text = search->text;
    size_t length = 0;

    while (text[length] && text[length] == candidate[length])
        length++;
    search->comparisons_left -= (int64_t)length;
    if (!candidate[length] && text[length - 1] == ' ')
        length--;
    else if ((text[length] && text[length] != ' ') ||
             (candidate[length] && (candidate[length] != ' ' || candidate[length + 1])))
        return;
    search->longest = MAX(search->longest, length);
}

static void search_range(struct search *search, uint64_t start, uint64_t size)
{
    size_t first_word = strcspn(search->text, " ");

    size = MIN(size, search->bytes_left);
    search->bytes_left -= size;
    for (uint64_t done = 0; done < size; done += BLOCK_SIZE) {
        size_t got = memory_read(search->triage->modules, start + done, search->block,
                                 MIN(size - done, BLOCK_SIZE + MAX_MESSAGE_SIZE));
        char *end = search->block + got;
        if (!got)
            return;
        /* No string ends where the block does. */
        memset(end, '\n', 2);
        for (char *at = search->block;
             search->comparisons_left > 0 &&
             (at = memmem(at, (size_t)(end - at), search->text, first_word)) &&
             at < search->block + BLOCK_SIZE;
             at++)
            consider(search, at);
    }
}

const char *literal_prefix(const struct triage *triage, struct module *module, const char *text)
{
    AUTO_FREE char *block = calloc(BLOCK_SIZE + 2 * MAX_MESSAGE_SIZE + 2, 1);
    struct search search = {triage, text, block, 0, MAX_SEARCHED, MAX_COMPARISONS};
    /* Strings share a segment with code only where they have none of their own. */
    static const uint32_t flags[] = {PF_R, PF_R | PF_X};

    if (!block || !strcspn(text, " ") || !module || !module_image(triage->modules, module))
        return NULL;
    for (size_t pass = 0; pass < LENGTH(flags) && !search.longest; pass++)
        for (const struct elf_segment *segment = module->layout.segments;
             segment < module->layout.segments + module->layout.count; segment++)
            if (segment->type == PT_LOAD && segment->flags == flags[pass])
                search_range(&search, module->bias + segment->address, segment->file_size);
    return search.longest ? arena_copy(triage->arena, text, search.longest) : NULL;
}
