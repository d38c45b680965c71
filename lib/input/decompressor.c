/* A source that runs a codec over another source. */
#include "lib/input/codec.h"
#include "lib/input/source.h"
#include "notes/bytes.h"

#include <sys/param.h>

struct decompressor {
    struct source source;
    const struct codec *codec;
    void *state;
    bool between_frames;
    bool stopped;
    bool started; /* it has given bytes, or a whole frame */
};

static void decompressor_stop(struct decompressor *self, enum codec_result result)
{
    self->stopped = true;
    if (result == CODEC_NO_MEMORY)
        error_no_memory(self->source.failure);
    else if (result == CODEC_TOO_LARGE)
        SOURCE_FAIL(&self->source, INQUEST_ERROR_LIMIT,
                    "its %s stream needs a window larger than the limit of %d MiB",
                    self->codec->name, 1 << (CODEC_MAX_WINDOW_LOG - 20));
    else
        SOURCE_FAIL(&self->source, INQUEST_ERROR_DAMAGED, "its %s stream is damaged",
                    self->codec->name);
}

static size_t decompressor_produce(struct source *source, uint8_t *buffer, size_t size)
{
    struct decompressor *self = (struct decompressor *)source;
    struct source *inner = source->inner;

    while (!self->stopped) {
        size_t available = source_fill(inner, 1);
        if (self->between_frames && !available)
            return 0;
        /* Tapes and some writers pad with zeros, which start no frame in any format. */
        if (self->between_frames && !*inner->at) {
            inner->at++;
            continue;
        }
        struct codec_buffers buffers = {inner->at, available, buffer, size};
        enum codec_result result = self->codec->run(self->state, &buffers);
        inner->at += buffers.in_size;
        self->between_frames = result == CODEC_FRAME_END;
        if (result != CODEC_MORE && result != CODEC_FRAME_END)
            decompressor_stop(self, result);
        self->started |= buffers.out_size || self->between_frames;
        /* A stream that is cut before its first byte of output would pass for an empty file. */
        if (!self->started && !available)
            SOURCE_FAIL(source, INQUEST_ERROR_DAMAGED,
                        "it is truncated inside the first block of its %s stream",
                        self->codec->name);
        source->is_cut = !available && !buffers.out_size && !self->between_frames &&
                         !self->codec->has_no_end_mark;
        if (buffers.out_size || !available)
            return buffers.out_size;
    }
    return 0;
}

static void decompressor_release(struct source *source)
{
    struct decompressor *self = (struct decompressor *)source;
    self->codec->destroy(self->state);
}

/* zstd and lz4 have the same skippable frames, so the frame after them names the codec. */
static bool pass_skippable_frames(struct source *source)
{
    enum { HEADER_SIZE = 8, SKIPPABLE = 0x184d2a50, VARIANTS = 0xf };

    for (bool passed = false;; passed = true) {
        size_t available = source_fill(source, HEADER_SIZE);
        struct bytes header = bytes_over(source->at, available, (struct byte_format){0});
        if ((bytes_u32(&header) & ~(uint32_t)VARIANTS) != SKIPPABLE)
            return passed;
        for (uint64_t left = (uint64_t)bytes_u32(&header) + HEADER_SIZE;
             left && (available = source_fill(source, 1)); left -= MIN(left, available))
            source->at += MIN(left, available);
    }
}

struct source *decompressor_wrap(struct source *inner)
{
    bool has_frames = pass_skippable_frames(inner);
    size_t available = source_fill(inner, CODEC_HEAD_SIZE);
    const struct codec *codec = codec_for(inner->at, available);

    if (!codec && !has_frames)
        return inner;
    codec = codec ? codec : &codec_zstd;
    struct decompressor *self = source_create(sizeof *self, inner, inner->failure);
    if (!self || !(self->state = codec->create())) {
        free(self);
        return NULL;
    }
    self->codec = codec;
    self->source.produce = decompressor_produce;
    self->source.release = decompressor_release;
    return &self->source;
}
