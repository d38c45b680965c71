/* What a stream could not keep in memory, in an unlinked, private, sparse file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct spill_file {
    int fd;       /* -1 until there is something to write */
    uint64_t end; /* every byte offered before this offset is in the file */
    uint64_t written, checked;
    const char *stopped; /* why it takes no more, or NULL */
    bool is_unlimited;   /* it may grow until its disk is nearly full */
};

#define SPILL_FILE_INIT ((struct spill_file){.fd = -1})

/* For a process that may create no file: the next spill file takes over this empty one. */
void spill_file_provide(int fd);

/* An empty file of that kind, or -1. */
int temporary_file_create(void);

/* Offsets must not decrease. */
void spill_file_write(struct spill_file *spill, uint64_t offset, const uint8_t *data, size_t size);
size_t spill_file_read(const struct spill_file *spill, uint64_t offset, void *buffer, size_t size);
void spill_file_deinit(struct spill_file *spill);
