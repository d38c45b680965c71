/* Memory that a process shares with the children that it forks later. */
#pragma once

#include <stddef.h>
#include <sys/mman.h>

/* Zeroed. NULL on failure. */
static inline void *shared_allocate(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static inline void shared_free(void *memory, size_t size)
{
    if (memory)
        munmap(memory, size);
}
