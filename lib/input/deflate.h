/* gzip and zlib streams, through ISA-L: it is twice as fast as zlib, and unlike libdeflate it can
 * stop part of the way. Where ISA-L is not installed, as on most 32-bit systems, through zlib. */
#pragma once

#include "lib/input/codec.h"

void *gzip_create(void);
void *zlib_create(void);
/* For either. */
enum codec_result deflate_run(void *state, struct codec_buffers *buffers);
void *deflate_copy(void *state);
void deflate_destroy(void *state);

/* The CRC-32 that gzip and .gnu_debuglink use. `so_far` is that of the bytes before, or 0. */
uint32_t gzip_checksum(uint32_t so_far, const uint8_t *data, size_t size);
