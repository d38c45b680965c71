#include "lib/base/table.h"

#include <stdlib.h>

static bool table_grow(struct table *table)
{
    struct table grown = {.count = table->count,
                          .capacity = table->capacity ? 2 * table->capacity : 32};

    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].value)
            *table_slot(&grown, table->slots[i].key) = table->slots[i];
    free(table->slots);
    *table = grown;
    return true;
}

bool table_put(struct table *table, uint64_t key, void *value)
{
    if (2 * table->count >= table->capacity && !table_grow(table))
        return false;
    struct table_slot *slot = table_slot(table, key);
    table->count += !slot->value;
    *slot = (struct table_slot){key, value};
    return true;
}

void table_deinit(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}
