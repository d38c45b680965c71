/* Knows a Go program by its mappings alone, before a compressed core's memory has arrived. */
#include "lib/runtimes/runtimes.h"

#include <sys/param.h>

/* Go's page allocator reserves the levels of a tree side by side, the largest of 512 MiB, and makes
 * only a little of each writable. glibc's arenas look alike but are smaller, and a sanitizer's are
 * far larger. */
enum {
    FEWEST_LEVELS = 3,
    LARGEST_USED_PART = 1 << 20,
    LARGE_GAP = 128 << 20,
    LARGEST_GAP = 1 << 30
};

struct heap_hint go_hint_heap(const struct snapshot *snapshot)
{
    const struct segment *segments = snapshot->space.segments.items;
    uint64_t levels = 0, largest_gap = 0;

    for (size_t i = 1; i + 1 < snapshot->space.segments.count;) {
        const struct segment *used = &segments[i], *below = used - 1, *above = used + 1;
        uint64_t gap = MAX(below->end - below->start, above->end - above->start);
        bool is_level = used->flags & PF_W && used->end - used->start <= LARGEST_USED_PART &&
                        !below->flags && !above->flags && below->end == used->start &&
                        used->end == above->start && gap <= LARGEST_GAP;
        levels = is_level ? levels + 1 : 0;
        largest_gap = is_level ? MAX(largest_gap, gap) : 0;
        if (levels >= FEWEST_LEVELS && largest_gap >= LARGE_GAP)
            return (struct heap_hint){.is_read = true};
        i += is_level ? 2 : 1;
    }
    return (struct heap_hint){0};
}
