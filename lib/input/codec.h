/* The compression libraries behind one interface. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* zstd --long and xz -9 need half of this. A stream that asks for more is refused. */
enum { CODEC_MAX_WINDOW_LOG = 28 };

enum codec_result { CODEC_MORE, CODEC_FRAME_END, CODEC_DAMAGED, CODEC_TOO_LARGE, CODEC_NO_MEMORY };

/* The sizes are what is there on the way in, and what was used on the way out. */
struct codec_buffers {
    const uint8_t *in;
    size_t in_size;
    uint8_t *out;
    size_t out_size;
};

struct codec {
    const char *name;
    void *(*create)(void);
    /* After CODEC_FRAME_END it is ready for another frame. */
    enum codec_result (*run)(void *state, struct codec_buffers *buffers);
    void (*destroy)(void *state);
};

extern const struct codec codec_zlib, codec_zstd;

/* The codec whose streams start with these bytes, or NULL. */
const struct codec *codec_for(const uint8_t *head, size_t size);
