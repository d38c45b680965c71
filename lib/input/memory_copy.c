#include "lib/input/memory_copy.h"

#include "lib/base/bisect.h"
#include "lib/base/io.h"

#include <sys/param.h>

enum { MAX_READ = 4 << 20 };

/* Stands for a page that the process could not have read either, such as a stack's guard. */
static uint8_t unreadable;

/* A search reads more than a page at once. Its matches are read again, and only those count. */
static bool is_search(size_t size)
{
    return size > COPIED_PAGE_SIZE;
}

void page_log_add(struct page_log *log, uint64_t address, size_t size)
{
    for (uint64_t page = address - address % COPIED_PAGE_SIZE;
         !is_search(size) && page < address + size && log->count < MAX_LOGGED_PAGES;
         page += COPIED_PAGE_SIZE)
        if (!table_get(&log->seen, page) && table_put(&log->seen, page, log)) {
            log->addresses[log->count] = page;
            log->count++;
        }
}

const struct memory_range *memory_ranges_find(const memory_ranges *ranges, uint64_t address)
{
    size_t before = COUNT_LEADING(ranges->count, i, ranges->items[i].end <= address);

    return before < ranges->count && ranges->items[before].start <= address ? &ranges->items[before]
                                                                            : NULL;
}

void memory_copy_add(struct memory_copy *copy, int memory, uint64_t start, uint64_t end)
{
    while (start < end) {
        size_t size = 0, got;
        while (start + size < end && size < MAX_READ && !table_get(&copy->pages, start + size))
            size += COPIED_PAGE_SIZE;
        if (!size) {
            start += COPIED_PAGE_SIZE;
            continue;
        }
        uint8_t *bytes = arena_allocate(&copy->arena, size, 1);
        if (!bytes)
            return;
        copy->size += size;
        for (size_t done = 0; done < size; done += got + COPIED_PAGE_SIZE) {
            got = read_at(memory, bytes + done, size - done, start + done);
            for (size_t at = done; at <= done + got && at < size; at += COPIED_PAGE_SIZE)
                table_put(&copy->pages, start + at, at < done + got ? bytes + at : &unreadable);
        }
        start += size;
    }
}

/* Within one page. */
static bool read_part(struct memory_copy *copy, uint64_t address, uint8_t *out, size_t size,
                      bool may_skip)
{
    const uint8_t *page = table_get(&copy->pages, address - address % COPIED_PAGE_SIZE);

    if (page) {
        if (page != &unreadable)
            memcpy(out, page + address % COPIED_PAGE_SIZE, size);
        return page != &unreadable;
    }
    memset(out, 0, size);
    if (memory_ranges_find(&copy->written, address)) {
        copy->has_missed |= !may_skip;
        return may_skip;
    }
    const struct memory_range *file = memory_ranges_find(&copy->files, address);
    return !file || read_at(*file->fd, out, size, file->offset + (address - file->start));
}

size_t memory_copy_read(struct memory_copy *copy, uint64_t address, void *buffer, size_t size)
{
    uint8_t *out = buffer;
    size_t done = 0;

    for (size_t part; done < size; done += part) {
        part = MIN(size - done, COPIED_PAGE_SIZE - (address + done) % COPIED_PAGE_SIZE);
        if (!read_part(copy, address + done, out + done, part, is_search(size)))
            break;
    }
    uint64_t start = MAX(address, copy->overlay_start),
             end = MIN(address + done, copy->overlay_start + copy->overlay_size);
    if (start < end)
        memcpy(out + (start - address), copy->overlay + (start - copy->overlay_start), end - start);
    return done;
}

void memory_copy_destroy(struct memory_copy *copy)
{
    if (!copy)
        return;
    arena_deinit(&copy->arena);
    table_deinit(&copy->pages);
    free(copy->written.items);
    free(copy->files.items);
    free(copy);
}
