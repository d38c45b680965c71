/* The compression libraries behind one interface. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most that zstd --long and xz can write. A window takes memory only as it fills. */
enum { CODEC_MAX_WINDOW_LOG = sizeof(size_t) > 4 ? 31 : 30 };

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
    bool has_no_end_mark;
    /* Optional: a second state that goes on from the same place. NULL when out of memory. */
    void *(*copy)(void *state);
};

extern const struct codec codec_lz4_legacy, codec_zlib, codec_zstd;

enum { CODEC_HEAD_SIZE = 14 };

/* The codec whose streams start with these bytes, or NULL. */
const struct codec *codec_for(const uint8_t *head, size_t size);
