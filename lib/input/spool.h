/* What a stream could not keep in memory, in an unlinked, private, sparse file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct spool {
    int fd;       /* -1 until there is something to write */
    uint64_t end; /* every byte offered before this offset is in the file */
    uint64_t written, checked;
    const char *stopped; /* why it takes no more, or NULL */
};

#define SPOOL_INIT ((struct spool){.fd = -1})

/* Offsets must not decrease. */
void spool_write(struct spool *spool, uint64_t offset, const uint8_t *data, size_t size);
size_t spool_read(const struct spool *spool, uint64_t offset, void *buffer, size_t size);
void spool_deinit(struct spool *spool);
