/* Finds, among address ranges that may overlap, those that hold an address. It is built in linear
 * time, because a program can have 200,000 symbols of which a report needs twenty. */
#pragma once

#include "lib/base/array.h"

#include <stdint.h>

struct range {
    uint64_t start, end, value;
};

/* A zeroed one is empty. Add to it, seal it, then search it. */
struct range_index {
    ARRAY(struct range) ranges;
    /* Ranges are chained by the bucket that they start in. Links are an index plus one. */
    struct range_bucket {
        uint32_t first;
        uint32_t reach; /* the earliest bucket with a range that extends into this one */
    } * buckets;
    uint32_t *next;
    uint64_t lowest, highest;
    unsigned shift;
};

struct range_search {
    const struct range_index *index;
    uint64_t address;
    size_t bucket, last_bucket;
    uint32_t link;
};

/* Optional, for an empty one that will get about so many. */
void range_index_reserve(struct range_index *index, size_t count);
/* Empty ranges are left out. False when out of memory. */
bool range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint64_t value);
bool range_index_seal(struct range_index *index);
void range_index_deinit(struct range_index *index);

/* Yields each range that holds the address, then NULL. */
struct range_search range_index_search(const struct range_index *index, uint64_t address);
const struct range *range_search_next(struct range_search *search);

/* The smallest range that holds the address; of equals, the first added. */
const struct range *range_index_find(const struct range_index *index, uint64_t address);

/* The range that starts last, at or before the address, whether or not it holds it. */
const struct range *range_index_before(const struct range_index *index, uint64_t address);
