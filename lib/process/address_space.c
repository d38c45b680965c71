#include "lib/process/address_space.h"

#include "lib/base/bisect.h"

#include <sys/param.h>

bool address_space_add(struct address_space *space, const struct elf_segment *load)
{
    uint64_t size = MIN(load->memory_size, UINT64_MAX - load->address),
             dumped = MIN(size, load->file_size);
    struct segment *last =
        space->segments.count ? &space->segments.items[space->segments.count - 1] : NULL;

    if (dumped && !ARRAY_PUSH(&space->pieces,
                              (struct piece){load->address, load->address + dumped, load->offset}))
        return false;
    if (load->flags & PF_CONTINUES && last && last->end == load->address) {
        last->end += size;
        return true;
    }
    return !size ||
           ARRAY_PUSH(&space->segments, (struct segment){load->address, load->address + size,
                                                         load->flags & (PF_R | PF_W | PF_X)});
}

/* Segments and pieces both begin with one of these. */
struct interval {
    uint64_t start, end;
};

static struct interval interval_at(const void *items, size_t item_size, size_t index)
{
    struct interval interval;

    memcpy(&interval, (const char *)items + index * item_size, sizeof interval);
    return interval;
}

static int compare_intervals(const void *left, const void *right)
{
    struct interval a = interval_at(left, 0, 0), b = interval_at(right, 0, 0);
    return a.start != b.start ? COMPARE(a.start, b.start) : COMPARE(a.end, b.end);
}

/* Only a damaged core has overlaps. Each interval is cut off where the next starts. */
static void sort_and_separate(void *items, size_t count, size_t item_size)
{
    if (count)
        qsort(items, count, item_size, compare_intervals);
    for (size_t i = 0; i + 1 < count; i++) {
        struct interval interval = interval_at(items, item_size, i);
        interval.end = MIN(interval.end, interval_at(items, item_size, i + 1).start);
        memcpy((char *)items + i * item_size, &interval, sizeof interval);
    }
}

static const void *first_ending_after(const void *items, size_t count, size_t item_size,
                                      uint64_t address)
{
    size_t before = COUNT_LEADING(count, i, interval_at(items, item_size, i).end <= address);
    return before < count ? (const char *)items + before * item_size : NULL;
}

bool address_space_seal(struct address_space *space)
{
    sort_and_separate(space->segments.items, space->segments.count, sizeof(struct segment));
    sort_and_separate(space->pieces.items, space->pieces.count, sizeof(struct piece));
    space->cache_bytes = malloc((size_t)CACHED_CHUNKS * CHUNK_SIZE);
    return space->cache_bytes;
}

void address_space_deinit(struct address_space *space)
{
    free(space->segments.items);
    free(space->pieces.items);
    free(space->cache_bytes);
    table_deinit(&space->chunks_read);
}

const struct segment *address_space_segment_from(const struct address_space *space,
                                                 uint64_t address)
{
    return first_ending_after(space->segments.items, space->segments.count, sizeof(struct segment),
                              address);
}

const struct piece *address_space_piece_from(const struct address_space *space, uint64_t address)
{
    return first_ending_after(space->pieces.items, space->pieces.count, sizeof(struct piece),
                              address);
}

const struct segment *address_space_segment(const struct address_space *space, uint64_t address)
{
    const struct segment *segment = address_space_segment_from(space, address);
    return segment && segment->start <= address ? segment : NULL;
}

static const struct chunk *chunk_at(struct address_space *space, uint64_t address)
{
    size_t slot = address / CHUNK_SIZE % CACHED_CHUNKS;
    struct chunk *chunk = &space->cache[slot];

    if (address - chunk->start < chunk->size)
        return chunk;
    const struct piece *piece = address_space_piece_from(space, address);
    if (!piece || address < piece->start)
        return NULL;

    uint8_t *bytes = space->cache_bytes + slot * CHUNK_SIZE;
    uint64_t start = MAX(piece->start, address - address % CHUNK_SIZE);
    uint64_t size = MIN(CHUNK_SIZE - start % CHUNK_SIZE, piece->end - start);
    size = input_read(space->input, piece->offset + (start - piece->start), bytes, size);
    space->latest = *chunk = (struct chunk){start, size, bytes};
    table_put(&space->chunks_read, start, space);
    return address - start < size ? chunk : NULL;
}

size_t address_space_read(struct address_space *space, uint64_t address, void *buffer, size_t size)
{
    const struct chunk *chunk;
    size_t done = 0;

    while (done < size && (chunk = chunk_at(space, address + done))) {
        size_t offset = address + done - chunk->start,
               part = MIN(size - done, chunk->size - offset);
        memcpy((uint8_t *)buffer + done, chunk->bytes + offset, part);
        space->latest = *chunk;
        done += part;
    }
    return done;
}

size_t address_space_peek(const struct address_space *space, uint64_t address, void *buffer,
                          size_t size)
{
    const struct piece *piece = address_space_piece_from(space, address);

    if (!piece || address < piece->start)
        return 0;
    return input_read(space->input, piece->offset + (address - piece->start), buffer,
                      MIN(size, piece->end - address));
}

static bool find_at_hand(const struct address_space *space, uint64_t address, uint64_t *offset)
{
    const struct piece *piece = address_space_piece_from(space, address);

    if (!piece || address < piece->start)
        return false;
    *offset = piece->offset + (address - piece->start);
    return input_is_at_hand(space->input, *offset);
}

bool address_space_is_at_hand(const struct address_space *space, uint64_t address)
{
    return find_at_hand(space, address, &(uint64_t){0});
}

bool address_space_has_elf_magic(const struct address_space *space, uint64_t address)
{
    uint8_t magic[SELFMAG];
    uint64_t offset;

    return find_at_hand(space, address, &offset) &&
           input_read(space->input, offset, magic, SELFMAG) == SELFMAG &&
           memcmp(magic, ELFMAG, SELFMAG) == 0;
}
