/* Memory and other resources that are released together. A zeroed arena is empty. Functions that
 * return pointers return NULL when out of memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct arena {
    struct arena_block *blocks;
    struct arena_task *tasks;
    char *free;
    size_t room, total;
};

/* Zeroed. */
void *arena_allocate(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type) ((type *)arena_allocate(arena, 1, sizeof(type)))

/* The copy is followed by a zero byte. */
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_string(struct arena *arena, const char *text);
char *arena_format(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Zeroed pages that cost nothing until they are written: for sizes that a file claims. */
void *arena_reserve(struct arena *arena, size_t size);

/* Has `release(object)` called when the arena goes, latest first; or at once, on failure. */
bool arena_defer(struct arena *arena, void (*release)(void *), void *object);

/* Takes over a mapping; unmaps it at once on failure. */
bool arena_adopt_mapping(struct arena *arena, void *start, size_t size);

void arena_deinit(struct arena *arena);
