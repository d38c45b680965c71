#include "lib/base/range_index.h"

#include "lib/base/prefault.h"

#include <sys/param.h>

enum { RANGES_PER_BUCKET = 4 };

void range_index_reserve(struct range_index *index, size_t count)
{
    index->ranges.items = count ? reallocarray(NULL, count, sizeof(struct range)) : NULL;
    index->ranges.capacity = index->ranges.items ? count : 0;
    prefault(index->ranges.items, index->ranges.capacity * sizeof(struct range));
}

bool range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint64_t value)
{
    if (start >= end)
        return true;
    index->lowest = index->ranges.count ? MIN(index->lowest, start) : start;
    index->highest = MAX(index->highest, end - 1);
    return index->ranges.count < UINT32_MAX &&
           ARRAY_PUSH(&index->ranges, (struct range){start, end, value});
}

static size_t bucket_of(const struct range_index *index, uint64_t address)
{
    return (address - index->lowest) >> index->shift;
}

bool range_index_seal(struct range_index *index)
{
    size_t count = index->ranges.count;

    if (!count)
        return true;
    while (bucket_of(index, index->highest) > count / RANGES_PER_BUCKET + 1)
        index->shift++;
    size_t bucket_count = bucket_of(index, index->highest) + 1;
    index->next = calloc(count, sizeof *index->next);
    index->buckets = index->next ? calloc(bucket_count, sizeof *index->buckets) : NULL;
    if (!index->buckets)
        return false;
    prefault(index->next, count * sizeof *index->next);
    prefault(index->buckets, bucket_count * sizeof *index->buckets);

    for (size_t i = 0; i < bucket_count; i++)
        index->buckets[i].reach = (uint32_t)i;
    for (size_t i = count; i-- > 0;) {
        const struct range *range = &index->ranges.items[i];
        size_t first = bucket_of(index, range->start);
        struct range_bucket *last = &index->buckets[bucket_of(index, range->end - 1)];
        index->next[i] = index->buckets[first].first;
        index->buckets[first].first = (uint32_t)i + 1;
        last->reach = MIN(last->reach, (uint32_t)first);
    }
    for (size_t i = bucket_count - 1; i > 0; i--)
        index->buckets[i - 1].reach = MIN(index->buckets[i - 1].reach, index->buckets[i].reach);
    return true;
}

void range_index_deinit(struct range_index *index)
{
    free(index->ranges.items);
    free(index->buckets);
    free(index->next);
    *index = (struct range_index){0};
}

struct range_search range_index_search(const struct range_index *index, uint64_t address)
{
    struct range_search search = {.index = index, .address = address};

    if (index->buckets && address >= index->lowest && address <= index->highest) {
        search.last_bucket = bucket_of(index, address);
        search.bucket = index->buckets[search.last_bucket].reach;
        search.link = index->buckets[search.bucket].first;
    }
    return search;
}

const struct range *range_search_next(struct range_search *search)
{
    const struct range_index *index = search->index;

    for (;;) {
        while (!search->link) {
            if (search->bucket == search->last_bucket)
                return NULL;
            search->link = index->buckets[++search->bucket].first;
        }
        const struct range *range = &index->ranges.items[search->link - 1];
        search->link = index->next[search->link - 1];
        if (range->start <= search->address && search->address < range->end)
            return range;
    }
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

const struct range *range_index_before(const struct range_index *index, uint64_t address)
{
    const struct range *best = NULL;

    if (!index->buckets || address < index->lowest)
        return NULL;
    for (size_t i = bucket_of(index, MIN(address, index->highest)) + 1; i-- > 0 && !best;)
        for (uint32_t link = index->buckets[i].first; link; link = index->next[link - 1]) {
            const struct range *range = &index->ranges.items[link - 1];
            if (range->start <= address && (!best || range->start > best->start))
                best = range;
        }
    return best;
}
