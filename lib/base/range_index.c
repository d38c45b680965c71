#include "lib/base/range_index.h"

#include <sys/param.h>

bool range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint64_t value)
{
    if (start >= end)
        return true;
    index->lowest = index->ranges.count ? MIN(index->lowest, start) : start;
    index->highest = MAX(index->highest, end - 1);
    return index->ranges.count < UINT32_MAX &&
           ARRAY_PUSH(&index->ranges, (struct range){start, end, value});
}

bool range_index_seal(struct range_index *index)
{
    const struct range *ranges = index->ranges.items;
    uint32_t count = (uint32_t)index->ranges.count;

    if (!count)
        return true;
    if (!range_buckets_init(&index->buckets, count, index->lowest, index->highest))
        return false;
    for (uint32_t i = count; i-- > 0;)
        range_buckets_add(&index->buckets, i, ranges[i].start, ranges[i].end);
    range_buckets_seal(&index->buckets);
    return true;
}

void range_index_deinit(struct range_index *index)
{
    free(index->ranges.items);
    range_buckets_deinit(&index->buckets);
    *index = (struct range_index){0};
}

struct range_search range_index_search(const struct range_index *index, uint64_t address)
{
    struct range_search search = {index, address};

    if (address >= index->lowest && address <= index->highest)
        search.walk = range_buckets_around(&index->buckets, address);
    return search;
}

const struct range *range_search_next(struct range_search *search)
{
    for (uint32_t number; range_buckets_next(&search->index->buckets, &search->walk, &number);) {
        const struct range *range = &search->index->ranges.items[number];
        if (range->start <= search->address && search->address < range->end)
            return range;
    }
    return NULL;
}

const struct range *range_index_find(const struct range_index *index, uint64_t address)
{
    struct range_search search = range_index_search(index, address);
    const struct range *best = NULL, *range;

    while ((range = range_search_next(&search)))
        if (!best || range->end - range->start < best->end - best->start)
            best = range;
    return best;
}

static uint64_t start_of(const void *ranges, uint32_t number)
{
    return ((const struct range *)ranges)[number].start;
}

const struct range *range_index_before(const struct range_index *index, uint64_t address)
{
    uint32_t number;

    return range_buckets_before(&index->buckets, address, start_of, index->ranges.items, &number)
               ? &index->ranges.items[number]
               : NULL;
}
