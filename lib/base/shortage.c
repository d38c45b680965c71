#include "lib/base/shortage.h"

#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>

enum { HEAP_STEP = 64 << 20, AMPLE_MEMORY = 256 << 20 };

static _Thread_local bool *watched;

static bool can_map(void *wanted, size_t size, int protection)
{
    void *start =
        mmap(wanted, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (start == MAP_FAILED)
        return false;
    munmap(start, size);
    return !wanted || start == wanted;
}

/* glibc's malloc leaves ENOMEM behind even when it succeeds, if a mapping was in the heap's way and
 * it had to go elsewhere. That is usual under qemu and valgrind. */
static bool is_false_alarm(void)
{
    char *end = sbrk(0);
    size_t page_size = (size_t)getpagesize();

    return !can_map(end + -(uintptr_t)end % page_size, HEAP_STEP, PROT_NONE) &&
           can_map(NULL, AMPLE_MEMORY, PROT_READ | PROT_WRITE);
}

void shortage_note(void)
{
    if (watched)
        *watched = true;
}

bool shortage_check(void)
{
    if (watched && !*watched && errno == ENOMEM) {
        *watched = !is_false_alarm();
        errno = *watched ? ENOMEM : 0;
    }
    return watched && *watched;
}

bool *shortage_watch(bool *flag)
{
    bool *outer = watched;

    shortage_check();
    errno = 0;
    watched = flag;
    return outer;
}

void shortage_unwatch(bool *const *outer_flag)
{
    shortage_check();
    watched = *outer_flag;
}
