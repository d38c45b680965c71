/* gzip and zlib streams, through ISA-L: it is twice as fast as zlib, and unlike libdeflate it can
 * stop part of the way. */
#pragma once

#include "lib/input/codec.h"

void *gzip_create(void);
void *zlib_create(void);
/* For either. The state is released with free(). */
enum codec_result deflate_run(void *state, struct codec_buffers *buffers);
