#include "lib/input/codec.h"

#include "lib/base/array.h"
#include "lib/base/io.h"
#include "lib/input/deflate.h"

#include <bzlib.h>
#include <ctype.h>
#include <lz4frame.h>
#include <lzma.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

static void *zstd_create(void)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();

    if (context)
        ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, CODEC_MAX_WINDOW_LOG);
    return context;
}

static enum codec_result zstd_run(void *state, struct codec_buffers *buffers)
{
    ZSTD_inBuffer in = {buffers->in, buffers->in_size, 0};
    ZSTD_outBuffer out = {buffers->out, buffers->out_size, 0};
    size_t result = ZSTD_decompressStream(state, &out, &in);

    buffers->in_size = in.pos;
    buffers->out_size = out.pos;
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        return result ? CODEC_MORE : CODEC_FRAME_END;
    case ZSTD_error_frameParameter_windowTooLarge:
        return CODEC_TOO_LARGE;
    case ZSTD_error_memory_allocation:
        return CODEC_NO_MEMORY;
    default:
        return CODEC_DAMAGED;
    }
}

static void zstd_destroy(void *state)
{
    ZSTD_freeDCtx(state);
}

static void *lz4_create(void)
{
    LZ4F_dctx *context;
    return LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)) ? NULL : context;
}

static enum codec_result lz4_run(void *state, struct codec_buffers *buffers)
{
    size_t result = LZ4F_decompress(state, buffers->out, &buffers->out_size, buffers->in,
                                    &buffers->in_size, NULL);

    if (LZ4F_isError(result))
        return CODEC_DAMAGED;
    return result ? CODEC_MORE : CODEC_FRAME_END;
}

static void lz4_destroy(void *state)
{
    LZ4F_freeDecompressionContext(state);
}

/* The limit is on the window and the decoder's own state together. */
static const uint64_t XZ_MEMORY_LIMIT = (1ull << CODEC_MAX_WINDOW_LOG) + (1 << 20);

/* It tells xz from lzma and, since liblzma 5.4, from lzip. */
static bool xz_start(lzma_stream *stream)
{
    return lzma_auto_decoder(stream, XZ_MEMORY_LIMIT, 0) == LZMA_OK;
}

static void *xz_create(void)
{
    lzma_stream *stream = calloc(1, sizeof *stream);

    if (stream && xz_start(stream))
        return stream;
    free(stream);
    return NULL;
}

static enum codec_result xz_run(void *state, struct codec_buffers *buffers)
{
    lzma_stream *stream = state;

    stream->next_in = buffers->in;
    stream->avail_in = buffers->in_size;
    stream->next_out = buffers->out;
    stream->avail_out = buffers->out_size;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    buffers->in_size -= stream->avail_in;
    buffers->out_size -= stream->avail_out;
    switch (result) {
    case LZMA_OK:
    case LZMA_BUF_ERROR:
        return CODEC_MORE;
    case LZMA_STREAM_END:
        return xz_start(stream) ? CODEC_FRAME_END : CODEC_NO_MEMORY;
    case LZMA_MEMLIMIT_ERROR:
        return CODEC_TOO_LARGE;
    case LZMA_MEM_ERROR:
        return CODEC_NO_MEMORY;
    default:
        return CODEC_DAMAGED;
    }
}

static void xz_destroy(void *state)
{
    lzma_end(state);
    free(state);
}

static void *bzip2_create(void)
{
    bz_stream *stream = calloc(1, sizeof *stream);

    if (stream && BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK)
        return stream;
    free(stream);
    return NULL;
}

static enum codec_result bzip2_run(void *state, struct codec_buffers *buffers)
{
    bz_stream *stream = state;

    stream->next_in = (char *)buffers->in;
    stream->avail_in = (unsigned)buffers->in_size;
    stream->next_out = (char *)buffers->out;
    stream->avail_out = (unsigned)buffers->out_size;
    int result = BZ2_bzDecompress(stream);
    buffers->in_size -= stream->avail_in;
    buffers->out_size -= stream->avail_out;
    switch (result) {
    case BZ_OK:
        return CODEC_MORE;
    case BZ_STREAM_END:
        BZ2_bzDecompressEnd(stream);
        return BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK ? CODEC_FRAME_END : CODEC_NO_MEMORY;
    case BZ_MEM_ERROR:
        return CODEC_NO_MEMORY;
    default:
        return CODEC_DAMAGED;
    }
}

static void bzip2_destroy(void *state)
{
    BZ2_bzDecompressEnd(state);
    free(state);
}

const struct codec codec_zstd = {"zstd", zstd_create, zstd_run, zstd_destroy};
const struct codec codec_zlib = {"zlib", zlib_create, deflate_run, deflate_destroy,
                                 .copy = deflate_copy};
static const struct codec codec_gzip = {"gzip", gzip_create, deflate_run, deflate_destroy};
static const struct codec codec_lz4 = {"lz4", lz4_create, lz4_run, lz4_destroy};
static const struct codec codec_xz = {"xz", xz_create, xz_run, xz_destroy};
static const struct codec codec_lzma = {"lzma", xz_create, xz_run, xz_destroy};
static const struct codec codec_lzip = {"lzip", xz_create, xz_run, xz_destroy};
static const struct codec codec_bzip2 = {"bzip2", bzip2_create, bzip2_run, bzip2_destroy};

static const struct magic {
    const char *bytes;
    size_t size;
    const struct codec *codec;
} magics[] = {
    {"\x28\xb5\x2f\xfd", 4, &codec_zstd},
    {"\x04\x22\x4d\x18", 4, &codec_lz4},
    {"\xfd\x37\x7a\x58\x5a\x00", 6, &codec_xz},
    {"\x02\x21\x4c\x18", 4, &codec_lz4_legacy},
    {"\x5d\x00\x00", 3, &codec_lzma},
    {"LZIP\x01", 5, &codec_lzip},
    {"\x1f\x8b", 2, &codec_gzip},
    {"\x78\x9c", 2, &codec_zlib}, /* in old Apport files */
    {"BZh", 3, &codec_bzip2},
};

/* Text can start with "BZh", and any data with lzma's three bytes. */
static bool is_plausible(const struct codec *codec, const uint8_t *head, size_t size)
{
    static const uint8_t unknown_size[] = {0xff, 0xff, 0xff};
    enum { LZMA_SIZE_TOP = 10 };

    if (codec == &codec_bzip2)
        return size > 3 && isdigit(head[3]);
    if (codec == &codec_lzma)
        return size >= CODEC_HEAD_SIZE && (head[3] || head[4]) && !head[CODEC_HEAD_SIZE - 1] &&
               (is_all_zero(head + LZMA_SIZE_TOP, 3) ||
                memcmp(head + LZMA_SIZE_TOP, unknown_size, 3) == 0);
    return true;
}

const struct codec *codec_for(const uint8_t *head, size_t size)
{
    for (const struct magic *magic = magics; magic < magics + LENGTH(magics); magic++)
        if (size >= magic->size && memcmp(head, magic->bytes, magic->size) == 0 &&
            is_plausible(magic->codec, head, size))
            return magic->codec;
    return NULL;
}
