/* The runtime's list of goroutines, and which of them have threads. */
#include "lib/runtimes/go/go.h"

#include <sys/param.h>

enum { MAX_GOROUTINES = 1 << 24, MAX_SEARCHED = 64 << 20, MAX_BOUND = 1 << 14 };

void go_search(struct go *go, struct go_range range,
               void (*visit)(struct go *go, uint64_t address, const uint64_t words[3],
                             void *context),
               void *context)
{
    const struct address_space *space = go->runtime.unwinder->space;
    uint64_t start = go->module->bias + range.start,
             end = start + MIN(range.end - range.start, MAX_SEARCHED), words[3] = {0};
    uint8_t chunk[CHUNK_SIZE];

    for (uint64_t size; start < end; start += size) {
        size = MIN(end - start, CHUNK_SIZE - start % CHUNK_SIZE);
        size_t got = address_space_peek(space, start, chunk, size);
        for (size_t at = 0; at + go->word_size <= got; at += go->word_size) {
            words[0] = words[1];
            words[1] = words[2];
            words[2] = bytes_decode(chunk + at, go->word_size, space->format);
            if (words[0])
                visit(go, start + at - 2 * go->word_size, words, context);
        }
    }
}

static uint64_t peek_word(const struct go *go, uint64_t address)
{
    const struct address_space *space = go->runtime.unwinder->space;
    uint8_t bytes[8];

    return address_space_peek(space, address, bytes, go->word_size) == go->word_size
               ? bytes_decode(bytes, go->word_size, space->format)
               : 0;
}

static uint64_t self_pointer_of(const struct go *go, uint64_t g)
{
    return g + go->fields[G_SAVED].offset + go->fields[SAVED_G].offset;
}

static bool points_to_g(const struct go *go, uint64_t address)
{
    uint64_t g = peek_word(go, address);
    return g && peek_word(go, self_pointer_of(go, g)) == g;
}

/* A thread's system stack has a g too, with no id. The list starts with a real goroutine. */
static bool has_id(const struct go *go, uint64_t g)
{
    return peek_word(go, g + go->fields[G_ID].offset);
}

/* A stripped program has no symbol for the list. It is the longest slice of goroutines. */
static void consider_slice(struct go *go, uint64_t address, const uint64_t words[3], void *best)
{
    uint64_t items = words[0], count = words[1], capacity = words[2];

    if (count <= go->g_count || count > capacity || capacity > MAX_GOROUTINES ||
        !points_to_g(go, items) || !has_id(go, peek_word(go, items)) ||
        !points_to_g(go, items + count / 2 * go->word_size) ||
        !points_to_g(go, items + (count - 1) * go->word_size))
        return;
    *(uint64_t *)best = address;
    go->g_count = count;
}

uint64_t go_g_at(const struct go *go, uint64_t index)
{
    uint64_t g = runtime_word(&go->runtime, go->all_gs + index * go->word_size);
    return g && runtime_word(&go->runtime, self_pointer_of(go, g)) == g ? g : 0;
}

struct go_range go_stack_of(const struct go *go, uint64_t g)
{
    uint64_t stack = g + go->fields[G_STACK].offset;
    return (struct go_range){runtime_word(&go->runtime, stack),
                             runtime_word(&go->runtime, stack + go->word_size)};
}

uint64_t go_saved(const struct go *go, uint64_t g, enum go_field field)
{
    return go_field(go, g + go->fields[G_SAVED].offset, field);
}

bool go_read_scheduler(struct go *go)
{
    uint64_t slice = 0;

    if (go->scheduler_sought || !go->tables->format)
        return go->all_gs;
    go->scheduler_sought = true;
    if (go_read_fields(go))
        go_search(go, go->tables->bss, consider_slice, &slice);
    if (!slice) {
        warnings_add(&go->runtime.unwinder->map->snapshot->warnings, "goroutines-unread",
                     "the list of goroutines is not in the core, or is damaged");
        return false;
    }
    /* Unlike the search, these reads keep the slice in a slim core. */
    go->all_gs = runtime_word(&go->runtime, slice);
    runtime_word(&go->runtime, slice + 2 * go->word_size);

    for (uint64_t i = 0; i < go->g_count && go->bound.count < MAX_BOUND; i++) {
        uint64_t g = go_g_at(go, i), m = go_field(go, g, G_M) ?: go_field(go, g, G_LOCKED_M);
        if (m)
            ARRAY_PUSH(&go->bound,
                       (struct go_bound){g, go_stack_of(go, g), go_field(go, m, M_SYSTEM_G)});
    }
    return go->all_gs;
}

const struct go_bound *go_bound_at(struct go *go, uint64_t address)
{
    if (go_read_scheduler(go))
        ARRAY_FOR_EACH (bound, &go->bound)
            if (go_range_holds(bound->stack, address))
                return bound;
    return NULL;
}
