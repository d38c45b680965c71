/* A hash table from addresses and offsets to non-null pointers. A zeroed one is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table {
    struct table_slot {
        uint64_t key;
        void *value;
    } * slots;
    size_t count, capacity;
};

static inline struct table_slot *table_slot(const struct table *table, uint64_t key)
{
    size_t mask = table->capacity - 1, index = (key * 0x9e3779b97f4a7c15 >> 32) & mask;

    while (table->slots[index].value && table->slots[index].key != key)
        index = (index + 1) & mask;
    return &table->slots[index];
}

static inline void *table_get(const struct table *table, uint64_t key)
{
    return table->count ? table_slot(table, key)->value : NULL;
}

/* False when out of memory. */
bool table_put(struct table *table, uint64_t key, void *value);

/* Leaves it empty, and usable. */
void table_deinit(struct table *table);
