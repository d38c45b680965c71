#include "lib/process/written_pages.h"

#include "lib/base/io.h"

#include <sys/ioctl.h>
#include <sys/param.h>

enum { BATCH = 1024 };

/* PAGEMAP_SCAN, of Linux 6.7. It steps over holes, such as a sanitizer's terabytes of shadow. */
struct scan_request {
    uint64_t size, flags, start, end, walk_end, regions, region_count, max_pages;
    uint64_t inverted, all_of, any_of, returned;
};
struct scan_region {
    uint64_t start, end, categories;
};
enum { IS_FILE = 1 << 2, IS_PRESENT = 1 << 3, IS_SWAPPED = 1 << 4, IS_ZERO_PAGE = 1 << 5 };
#define SCAN_PAGES _IOWR('f', 16, struct scan_request)

/* On older kernels, there is an entry to read for each page. */
static const uint64_t ENTRY_PRESENT = 1ull << 63, ENTRY_SWAPPED = 1ull << 62,
                      ENTRY_FILE = 1ull << 61, MAX_LISTED_SIZE = 16ull << 30;

static bool add_range(memory_ranges *ranges, uint64_t start, uint64_t end)
{
    return start == end || ARRAY_PUSH(ranges, (struct memory_range){start, end});
}

/* Each of these moves `*start` past what it has dealt with. */
static bool scan(int pagemap, uint64_t *start, uint64_t end, memory_ranges *ranges)
{
    struct scan_region regions[BATCH] = {0};

    while (*start < end) {
        struct scan_request request = {sizeof request,
                                       .start = *start,
                                       .end = end,
                                       .regions = (uintptr_t)regions,
                                       .region_count = BATCH,
                                       .inverted = IS_FILE | IS_ZERO_PAGE,
                                       .all_of = IS_FILE | IS_ZERO_PAGE,
                                       .any_of = IS_PRESENT | IS_SWAPPED};
        int count = ioctl(pagemap, SCAN_PAGES, &request);
        if (count < 0 || request.walk_end <= *start)
            break;
        for (int i = 0; i < count; i++)
            if (!add_range(ranges, regions[i].start, regions[i].end))
                return false;
        *start = MAX(request.walk_end, count ? regions[count - 1].end : 0);
    }
    return true;
}

static bool list(int pagemap, uint64_t *start, uint64_t end, memory_ranges *ranges)
{
    uint64_t page = (uint64_t)getpagesize(), entries[BATCH];

    while (*start < end && end - *start <= MAX_LISTED_SIZE) {
        size_t size = MIN(BATCH, (end - *start) / page) * sizeof *entries;
        uint64_t run = *start;
        if (!size || read_at(pagemap, entries, size, *start / page * sizeof *entries) != size)
            break;
        for (size_t i = 0; i < size / sizeof *entries; i++, *start += page) {
            if (entries[i] & (ENTRY_PRESENT | ENTRY_SWAPPED) && !(entries[i] & ENTRY_FILE))
                continue;
            if (!add_range(ranges, run, *start))
                return false;
            run = *start + page;
        }
        if (!add_range(ranges, run, *start))
            return false;
    }
    return true;
}

bool written_pages_find(int pagemap, uint64_t start, uint64_t end, memory_ranges *ranges)
{
    return scan(pagemap, &start, end, ranges) && list(pagemap, &start, end, ranges) &&
           add_range(ranges, start, end);
}
