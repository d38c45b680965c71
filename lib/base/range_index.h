/* Finds, among address ranges that may overlap, those that hold an address. */
#pragma once

#include "lib/base/array.h"
#include "lib/base/range_buckets.h"

struct range {
    uint64_t start, end, value;
};

/* A zeroed one is empty. Add to it, seal it, then search it. */
struct range_index {
    ARRAY(struct range) ranges;
    struct range_buckets buckets;
    uint64_t lowest, highest;
};

struct range_search {
    const struct range_index *index;
    uint64_t address;
    struct bucket_walk walk;
};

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
