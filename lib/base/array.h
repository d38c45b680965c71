/* Growable arrays. A zeroed one is empty; free its `items`. */
#pragma once

#include "lib/base/shortage.h"

#include <stdbool.h>
#include <stdlib.h>

#define LENGTH(fixed) (sizeof(fixed) / sizeof *(fixed))

#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* False when out of memory. */
#define ARRAY_PUSH(array, ...)                                                                    \
    ({                                                                                            \
        bool room_ =                                                                              \
            ((array)->items && (array)->count < (array)->capacity) ||                             \
            array_grow(&(array)->items, &(array)->capacity, sizeof(__typeof__(*(array)->items))); \
        if (room_)                                                                                \
            (array)->items[(array)->count++] = (__VA_ARGS__);                                     \
        room_;                                                                                    \
    })

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name being declared */
#define ARRAY_FOR_EACH(item, array) \
    for (__auto_type item = (array)->items; item && item < (array)->items + (array)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define ARRAY_SORT(array, compare)                                                             \
    ((array)->count                                                                            \
         ? qsort((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), compare) \
         : (void)0)

/* For qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline bool array_grow(void *items, size_t *capacity, size_t item_size)
{
    size_t larger = *capacity ? 2 * *capacity : 16;
    void *old, *grown;

    __builtin_memcpy(&old, items, sizeof old);
    grown = reallocarray(old, larger, item_size);
    if (!grown) {
        shortage_note();
        return false;
    }
    __builtin_memcpy(items, &grown, sizeof grown);
    *capacity = larger;
    return true;
}
