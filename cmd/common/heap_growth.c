#include "cmd/common/heap_growth.h"

#include "lib/base/prefault.h"

#include <errno.h>
#include <malloc.h>

/* A small heap is mostly buffers, and a large step is for one large block. Neither may be filled.
 */
enum { SMALL_HEAP = 1 << 20, LARGEST_STEP = 256 << 10 };
enum { LARGEST_HEAP_BLOCK = 8 << 20 };

/* By default, a block of 128 KiB is a mapping of its own, whose pages are lost when it is freed. */
__attribute__((constructor)) static void keep_freed_pages(void)
{
    mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_HEAP_BLOCK);
}

void heap_prefault_growth(void)
{
    static char *_Atomic known_end, *_Atomic first_end;
    char *end = sbrk(0), *old_end = known_end;

    if (end == old_end)
        return;
    known_end = end;
    if (!old_end)
        first_end = end;
    if (!old_end || end < old_end || end - old_end > LARGEST_STEP || end - first_end < SMALL_HEAP)
        return;
    int failure = errno;
    prefault(old_end, (size_t)(end - old_end));
    errno = failure;
}
