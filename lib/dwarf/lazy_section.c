#include "lib/dwarf/lazy_section.h"

#include "lib/base/bisect.h"
#include "lib/dwarf/unit_length.h"
#include "lib/dwarf/unit_sieve.h"

#include <sys/param.h>

static void lazy_release(void *lazy)
{
    free(((struct lazy_section *)lazy)->unit_ends.items);
}

static bool start_inflation(struct lazy_section *lazy)
{
    if (!lazy->inflation)
        lazy->inflation =
            inflation_create(lazy->file, lazy->section, (uint8_t *)lazy->bytes.at, lazy->arena);
    return lazy->inflation;
}

struct lazy_section *lazy_section_create(const struct elf_file *file,
                                         const struct elf_section *section,
                                         struct debug_index *index, uint8_t *out,
                                         struct arena *arena)
{
    struct lazy_section *lazy = ARENA_NEW(arena, struct lazy_section);

    if (!lazy || !arena_defer(arena, lazy_release, lazy))
        return NULL;
    *lazy = (struct lazy_section){bytes_over(out, section->size, section->stored.format), file,
                                  section, arena,
                                  index_part_open_into(index, section->name, out, section->size)};
    return lazy->indexed || start_inflation(lazy) ? lazy : NULL;
}

void lazy_section_sift(struct lazy_section *lazy)
{
    if (lazy->inflation)
        lazy->sieve = unit_sieve_create(lazy->inflation, lazy->arena);
}

void lazy_section_expect(struct lazy_section *lazy, uint64_t offset)
{
    if (lazy->sieve)
        unit_sieve_want(lazy->sieve, offset);
    if (lazy->inflation)
        inflation_expect(lazy->inflation, MIN(offset, SIZE_MAX));
}

bool lazy_section_reach(struct lazy_section *lazy, uint64_t offset, uint64_t size)
{
    size_t total = bytes_left(&lazy->bytes), start = MIN(offset, total),
           end = start + MIN(size, total - start);
    bool is_there = lazy->is_whole ||
                    (!lazy->inflation && index_part_reach(lazy->indexed, start, end - start)) ||
                    (lazy->sieve ? unit_sieve_reach(lazy->sieve, start, end)
                                 : start_inflation(lazy) && inflation_reach(lazy->inflation, end));

    lazy->is_whole |= is_there && end - start == total;
    return is_there;
}

bool lazy_section_reach_string(struct lazy_section *lazy, size_t offset)
{
    for (size_t size; !lazy->is_whole && offset < bytes_left(&lazy->bytes); offset += size) {
        size = MIN(INDEX_BLOCK_SIZE - offset % INDEX_BLOCK_SIZE, bytes_left(&lazy->bytes) - offset);
        if (!lazy_section_reach(lazy, offset, size))
            return false;
        if (memchr(lazy->bytes.at + offset, '\0', size))
            break;
    }
    return true;
}

/* An index is made only from sections that have passed. */
bool lazy_section_verify(struct lazy_section *lazy)
{
    return !lazy->inflation || inflation_reach(lazy->inflation, SIZE_MAX);
}

/* With a `number` of as many as have been listed, where the next one starts. */
static size_t unit_start(const struct lazy_section *lazy, size_t number)
{
    return number ? lazy->unit_ends.items[number - 1] : 0;
}

/* Where units are so small that nearly every block holds a head, it is quicker to take many blocks
 * from an index at once. */
static size_t size_for_head(const struct lazy_section *lazy)
{
    enum { SAMPLE = 16, SMALL_UNIT = 4 * INDEX_BLOCK_SIZE };
    size_t count = lazy->unit_ends.count;

    return !lazy->inflation && count && count % SAMPLE == 0 &&
                   unit_start(lazy, count) - unit_start(lazy, count - SAMPLE) < SAMPLE * SMALL_UNIT
               ? SAMPLE * SMALL_UNIT
               : UNIT_HEAD_SIZE;
}

bool lazy_section_reach_heads(struct lazy_section *lazy, uint64_t offset)
{
    for (size_t start; (start = unit_start(lazy, lazy->unit_ends.count)) <= offset &&
                       start < bytes_left(&lazy->bytes);)
        if (!lazy_section_reach(lazy, start, size_for_head(lazy)) ||
            !ARRAY_PUSH(&lazy->unit_ends, dwarf_unit_end(lazy->bytes, start)))
            return false;
    return true;
}

bool lazy_section_reach_unit(struct lazy_section *lazy, uint64_t offset)
{
    if (lazy->sieve)
        unit_sieve_want(lazy->sieve, offset);
    if (!lazy_section_reach_heads(lazy, offset))
        return false;
    size_t number = COUNT_LEADING(lazy->unit_ends.count, i, lazy->unit_ends.items[i] <= offset),
           start = unit_start(lazy, number);
    if (number == lazy->unit_ends.count)
        return true;
    if (lazy->sieve)
        unit_sieve_want(lazy->sieve, start);
    return lazy_section_reach(lazy, start, lazy->unit_ends.items[number] - start);
}

bool lazy_section_follow_units(struct lazy_section *lazy)
{
    /* What a sieve has kept is its thread's until that ends. */
    if (!lazy->inflation || lazy->sieve || !inflation_is_running(lazy->inflation))
        return false;
    size_t ready = lazy->inflation->ready;
    for (size_t start;
         (start = unit_start(lazy, lazy->unit_ends.count)) + UNIT_HEAD_SIZE <= ready;) {
        size_t end = dwarf_unit_end(lazy->bytes, start);
        if (end > ready || !ARRAY_PUSH(&lazy->unit_ends, end))
            break;
    }
    return true;
}
