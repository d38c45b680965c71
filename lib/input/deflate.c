#include "lib/input/deflate.h"

#include <stdbool.h>
#include <stdlib.h>
#include <sys/param.h>

#if __has_include(<isa-l/igzip_lib.h>) && !defined WITHOUT_ISAL

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

/* isal_inflate() forgets a header that it has read only part of, so headers are read apart. */
struct inflater {
    bool is_gzip, in_header;
    struct isal_gzip_header gzip;
    struct isal_zlib_header zlib;
    struct inflate_state state;
};

static void start_frame(struct inflater *self)
{
    isal_inflate_init(&self->state);
    self->gzip = (struct isal_gzip_header){0};
    self->zlib = (struct isal_zlib_header){0};
    self->in_header = true;
}

static void *inflater_create(bool is_gzip)
{
    struct inflater *self = malloc(sizeof *self);

    if (self) {
        self->is_gzip = is_gzip;
        start_frame(self);
    }
    return self;
}

static int inflate_some(struct inflater *self)
{
    if (self->in_header) {
        int result = self->is_gzip ? isal_read_gzip_header(&self->state, &self->gzip)
                                   : isal_read_zlib_header(&self->state, &self->zlib);
        if (result != ISAL_DECOMP_OK)
            return result == ISAL_END_INPUT ? ISAL_DECOMP_OK : result;
        self->in_header = false;
        self->state.crc_flag = self->is_gzip ? ISAL_GZIP_NO_HDR_VER : ISAL_ZLIB_NO_HDR_VER;
    }
    return isal_inflate(&self->state);
}

enum codec_result deflate_run(void *state, struct codec_buffers *buffers)
{
    struct inflater *self = state;
    struct inflate_state *stream = &self->state;

    stream->next_in = (uint8_t *)buffers->in;
    stream->avail_in = (uint32_t)MIN(buffers->in_size, INT32_MAX);
    stream->next_out = buffers->out;
    stream->avail_out = (uint32_t)MIN(buffers->out_size, INT32_MAX);
    int result = inflate_some(self);
    buffers->in_size = (size_t)(stream->next_in - buffers->in);
    buffers->out_size = (size_t)(stream->next_out - buffers->out);
    if (result != ISAL_DECOMP_OK)
        return CODEC_DAMAGED;
    if (stream->block_state != ISAL_BLOCK_FINISH)
        return CODEC_MORE;
    start_frame(self);
    return CODEC_FRAME_END;
}

void *deflate_copy(void *state)
{
    struct inflater *copy = malloc(sizeof *copy);

    if (copy)
        *copy = *(struct inflater *)state;
    return copy;
}

void deflate_destroy(void *state)
{
    free(state);
}

uint32_t gzip_checksum(uint32_t so_far, const uint8_t *data, size_t size)
{
    return crc32_gzip_refl(so_far, data, size);
}

#else

#define ZLIB_CONST
#include <zlib.h>

static void *inflater_create(bool is_gzip)
{
    enum { GZIP_WRAPPER = 16 };
    z_stream *stream = calloc(1, sizeof *stream);

    if (stream && inflateInit2(stream, MAX_WBITS + (is_gzip ? GZIP_WRAPPER : 0)) == Z_OK)
        return stream;
    free(stream);
    return NULL;
}

enum codec_result deflate_run(void *state, struct codec_buffers *buffers)
{
    z_stream *stream = state;

    stream->next_in = buffers->in;
    stream->avail_in = (uInt)MIN(buffers->in_size, INT32_MAX);
    stream->next_out = buffers->out;
    stream->avail_out = (uInt)MIN(buffers->out_size, INT32_MAX);
    int result = inflate(stream, Z_NO_FLUSH);
    buffers->in_size = (size_t)(stream->next_in - buffers->in);
    buffers->out_size = (size_t)(stream->next_out - buffers->out);
    if (result == Z_OK || result == Z_BUF_ERROR)
        return CODEC_MORE;
    if (result != Z_STREAM_END)
        return result == Z_MEM_ERROR ? CODEC_NO_MEMORY : CODEC_DAMAGED;
    inflateReset(stream);
    return CODEC_FRAME_END;
}

void *deflate_copy(void *state)
{
    z_stream *copy = malloc(sizeof *copy);

    if (copy && inflateCopy(copy, state) == Z_OK)
        return copy;
    free(copy);
    return NULL;
}

void deflate_destroy(void *state)
{
    inflateEnd(state);
    free(state);
}

uint32_t gzip_checksum(uint32_t so_far, const uint8_t *data, size_t size)
{
    return (uint32_t)crc32_z(so_far, data, size);
}

#endif

void *gzip_create(void)
{
    return inflater_create(true);
}

void *zlib_create(void)
{
    return inflater_create(false);
}
