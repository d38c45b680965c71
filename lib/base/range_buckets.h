/* Narrows down which of many numbered address ranges may hold an address. It keeps only the
 * numbers, and is built in one pass, because a program can have 200,000 symbols of which a report
 * needs twenty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed one is empty. Ranges are chained by the bucket that they start in. Links are a range's
 * number plus one. */
struct range_buckets {
    struct range_bucket {
        uint32_t first;
        uint32_t reach; /* the earliest bucket with a range that extends into this one */
    } * buckets;
    uint32_t *next;
    uint64_t lowest, highest;
    unsigned shift;
};

struct bucket_walk {
    size_t bucket, last_bucket;
    uint32_t link;
};

/* For numbers below `count`. A range outside the bounds is still found, but more slowly. False when
 * out of memory. */
bool range_buckets_init(struct range_buckets *self, uint32_t count, uint64_t lowest,
                        uint64_t highest);
void range_buckets_deinit(struct range_buckets *self);

static inline size_t range_buckets_place(const struct range_buckets *self, uint64_t address)
{
    address = address < self->highest ? address : self->highest;
    return address > self->lowest ? (address - self->lowest) >> self->shift : 0;
}

/* Add the ranges from the highest number down, then seal. */
static inline void range_buckets_add(struct range_buckets *self, uint32_t number, uint64_t start,
                                     uint64_t end)
{
    uint32_t first = (uint32_t)range_buckets_place(self, start);
    struct range_bucket *last = &self->buckets[range_buckets_place(self, end - 1)];

    self->next[number] = self->buckets[first].first;
    self->buckets[first].first = number + 1;
    last->reach = last->reach < first ? last->reach : first;
}
void range_buckets_seal(struct range_buckets *self);

/* The walk gives each range that holds the address, among others. */
struct bucket_walk range_buckets_around(const struct range_buckets *self, uint64_t address);

/* False at the end. */
static inline bool range_buckets_next(const struct range_buckets *self, struct bucket_walk *walk,
                                      uint32_t *number)
{
    while (!walk->link) {
        if (walk->bucket == walk->last_bucket)
            return false;
        walk->link = self->buckets[++walk->bucket].first;
    }
    *number = walk->link - 1;
    walk->link = self->next[*number];
    return true;
}

/* Finds the range that starts last, at or before the address, whether or not it holds it. */
bool range_buckets_before(const struct range_buckets *self, uint64_t address,
                          uint64_t (*start_of)(const void *context, uint32_t number),
                          const void *context, uint32_t *number);
