#include "lib/base/arena.h"

#include "lib/base/shortage.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

/* Under AddressSanitizer each object gets a block of its own, so that overruns are seen. */
#if defined __SANITIZE_ADDRESS__ || __has_feature(address_sanitizer)
enum { MAX_POOLED_SIZE = 0 };
#else
enum { MAX_POOLED_SIZE = 2 << 10 };
#endif

/* Blocks start small, since a process with thousands of libraries has two arenas for each. */
enum { FIRST_BLOCK_SIZE = 1 << 10, LARGEST_BLOCK_SIZE = 32 << 10 };

struct arena_block {
    struct arena_block *next;
    alignas(max_align_t) char bytes[];
};

struct arena_task {
    struct arena_task *next;
    void (*release)(void *);
    void *object;
};

struct mapping {
    void *start;
    size_t size;
};

static char *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = calloc(1, sizeof *block + size);

    if (!block) {
        shortage_note();
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    arena->total += size;
    return block->bytes;
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    if (__builtin_mul_overflow(count, size, &size) || size > PTRDIFF_MAX)
        return NULL;
    size_t block_size = MIN(MAX(arena->total / 2, FIRST_BLOCK_SIZE), LARGEST_BLOCK_SIZE);
    if (size + 1 > MAX_POOLED_SIZE || (size > arena->room && size > block_size / 2))
        return add_block(arena, size);

    size = roundup(size + !size, alignof(max_align_t));
    if (size > arena->room) {
        char *block = add_block(arena, block_size);
        if (!block)
            return NULL;
        arena->free = block;
        arena->room = block_size;
    }
    arena->room -= size;
    arena->free += size;
    return arena->free - size;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_allocate(arena, size + 1, 1);
    return copy && size ? memcpy(copy, data, size) : copy;
}

char *arena_string(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length >= 0 && arena_defer(arena, free, text) ? text : NULL;
}

bool arena_defer(struct arena *arena, void (*release)(void *), void *object)
{
    struct arena_task *task = ARENA_NEW(arena, struct arena_task);

    if (!task) {
        release(object);
        return false;
    }
    *task = (struct arena_task){arena->tasks, release, object};
    arena->tasks = task;
    return true;
}

static void unmap(void *object)
{
    const struct mapping *mapping = object;
    munmap(mapping->start, mapping->size);
}

bool arena_adopt_mapping(struct arena *arena, void *start, size_t size)
{
    struct mapping mapping = {start, size}, *kept = arena_copy(arena, &mapping, sizeof mapping);

    if (!kept)
        unmap(&mapping);
    return kept && arena_defer(arena, unmap, kept);
}

void *arena_reserve(struct arena *arena, size_t size)
{
    void *start = mmap(NULL, size + !size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (start == MAP_FAILED)
        shortage_note();
    return start != MAP_FAILED && arena_adopt_mapping(arena, start, size + !size) ? start : NULL;
}

void arena_deinit(struct arena *arena)
{
    struct arena_block *next;

    for (struct arena_task *task = arena->tasks; task; task = task->next)
        task->release(task->object);
    for (struct arena_block *block = arena->blocks; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (struct arena){0};
}
