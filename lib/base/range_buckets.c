#include "lib/base/range_buckets.h"

#include "lib/base/prefault.h"

#include <stdlib.h>
#include <sys/param.h>

enum { RANGES_PER_BUCKET = 4 };

static size_t bucket_count(const struct range_buckets *self)
{
    return range_buckets_place(self, self->highest) + 1;
}

bool range_buckets_init(struct range_buckets *self, uint32_t count, uint64_t lowest,
                        uint64_t highest)
{
    *self = (struct range_buckets){.lowest = lowest, .highest = MAX(lowest, highest)};
    while ((self->highest - lowest) >> self->shift > count / RANGES_PER_BUCKET + 1)
        self->shift++;
    self->next = calloc(count, sizeof *self->next);
    self->buckets = self->next ? calloc(bucket_count(self), sizeof *self->buckets) : NULL;
    if (!self->buckets)
        return false;
    prefault(self->next, count * sizeof *self->next);
    prefault(self->buckets, bucket_count(self) * sizeof *self->buckets);
    for (size_t i = 0; i < bucket_count(self); i++)
        self->buckets[i].reach = (uint32_t)i;
    return true;
}

void range_buckets_deinit(struct range_buckets *self)
{
    free(self->buckets);
    free(self->next);
    *self = (struct range_buckets){0};
}

void range_buckets_seal(struct range_buckets *self)
{
    for (size_t i = bucket_count(self) - 1; i > 0; i--)
        self->buckets[i - 1].reach = MIN(self->buckets[i - 1].reach, self->buckets[i].reach);
}

struct bucket_walk range_buckets_around(const struct range_buckets *self, uint64_t address)
{
    if (!self->buckets)
        return (struct bucket_walk){0};
    size_t last = range_buckets_place(self, address), first = self->buckets[last].reach;
    return (struct bucket_walk){first, last, self->buckets[first].first};
}

bool range_buckets_before(const struct range_buckets *self, uint64_t address,
                          uint64_t (*start_of)(const void *context, uint32_t number),
                          const void *context, uint32_t *number)
{
    uint64_t best = 0;
    bool is_found = false;

    for (size_t i = self->buckets ? range_buckets_place(self, address) + 1 : 0; i && !is_found; i--)
        for (uint32_t link = self->buckets[i - 1].first; link; link = self->next[link - 1]) {
            uint64_t start = start_of(context, link - 1);
            if (start <= address && (!is_found || start > best)) {
                best = start;
                *number = link - 1;
                is_found = true;
            }
        }
    return is_found;
}
