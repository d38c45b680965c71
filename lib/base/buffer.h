/* Bytes on the heap. A zeroed one is empty. */
#pragma once

#include "lib/base/cleanup.h"

#define AUTO_BUFFER CLEANUP(buffer_deinit)

struct buffer {
    char *data;
    size_t size;
};

static inline void buffer_deinit(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
