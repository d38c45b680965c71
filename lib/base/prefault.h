#pragma once

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* For memory that is about to be filled: one call is cheaper than a fault for each page. */
static inline void prefault(void *start, size_t size)
{
    enum { WORTH_A_CALL = 64 << 10 };

    if (size < WORTH_A_CALL)
        return;
    size_t slack = (uintptr_t)start % (size_t)getpagesize();
    madvise((char *)start - slack, slack + size, MADV_POPULATE_WRITE);
}
