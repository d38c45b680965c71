/* Reading through a large mapped file without holding all of it in memory. */
#pragma once

#include "lib/elf/elf_file.h"

#include <sys/mman.h>
#include <unistd.h>

/* How much to read between two calls of file_pages_release(). */
enum { FILE_PAGES_STRIDE = 2 << 20 };

/* Unmaps the pages that hold some of the file's bytes. They come back if they are read again. For a
 * small file that is not worth the time, and a copy of memory would be lost. */
static inline void file_pages_release(const struct elf_file *file, const uint8_t *start,
                                      size_t size)
{
    enum { WORTH_RELEASING = 12 << 20 };
    size_t slack = (uintptr_t)start % (size_t)getpagesize();

    if (file->stamp.size >= WORTH_RELEASING)
        madvise((void *)(start - slack), slack + size, MADV_DONTNEED);
}
