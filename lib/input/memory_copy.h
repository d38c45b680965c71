/* A copy of a live process's memory, which stands in for /proc/PID/mem once the process runs on.
 * Offsets are addresses. A page that was not copied is lost if it was `written`; otherwise it is
 * its file's, or zeros. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/array.h"
#include "lib/base/table.h"

enum { COPIED_PAGE_SIZE = 4096, MAX_LOGGED_PAGES = 1 << 16 };

struct memory_range {
    uint64_t start, end;
    const int *fd; /* of a file's range */
    uint64_t offset;
};
typedef ARRAY(struct memory_range) memory_ranges;

/* The pages that an analysis has read. It may be in memory that two processes share. */
struct page_log {
    _Atomic size_t count;
    uint64_t addresses[MAX_LOGGED_PAGES];
    struct table seen; /* only for the process that writes the log */
};

struct memory_copy {
    struct arena arena;
    struct table pages;
    memory_ranges written, files; /* both by address */
    uint64_t size;
    /* A sample of the stack from an earlier moment, which hides the pages beneath it. */
    uint64_t overlay_start, overlay_size;
    const uint8_t *overlay;
    bool has_missed; /* a lost page was asked for */
};

void page_log_add(struct page_log *log, uint64_t address, size_t size);

/* The range that holds the address, or NULL. */
const struct memory_range *memory_ranges_find(const memory_ranges *ranges, uint64_t address);

/* Copies the pages from `start` to `end` out of `memory`, a process's mem file. */
void memory_copy_add(struct memory_copy *copy, int memory, uint64_t start, uint64_t end);

size_t memory_copy_read(struct memory_copy *copy, uint64_t address, void *buffer, size_t size);

/* Takes NULL too. */
void memory_copy_destroy(struct memory_copy *copy);
