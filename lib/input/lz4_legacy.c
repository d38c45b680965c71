/* The framing that `lz4 -l` writes, which liblz4 does not read: a magic number, then blocks that
 * each follow their size. It has no checksum and no end mark. */
#include "lib/input/codec.h"

#include <endian.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAGIC = 0x184c2102, BLOCK_SIZE = 8 << 20, SIZE_FIELD = sizeof(uint32_t) };

struct legacy {
    size_t block_size; /* 0 while its size is being gathered */
    size_t gathered, unpacked, given;
    char in[LZ4_COMPRESSBOUND(BLOCK_SIZE)], out[BLOCK_SIZE];
};

static void *legacy_create(void)
{
    return calloc(1, sizeof(struct legacy));
}

static bool use_gathered(struct legacy *self)
{
    uint32_t size;

    self->gathered = 0;
    if (!self->block_size) {
        memcpy(&size, self->in, SIZE_FIELD);
        self->block_size = le32toh(size) == MAGIC ? 0 : le32toh(size);
        return self->block_size <= sizeof self->in;
    }
    int unpacked = LZ4_decompress_safe(self->in, self->out, (int)self->block_size, BLOCK_SIZE);
    self->block_size = self->given = 0;
    self->unpacked = (size_t)MAX(unpacked, 0);
    return unpacked >= 0;
}

static enum codec_result legacy_run(void *state, struct codec_buffers *buffers)
{
    struct legacy *self = state;
    size_t wanted = self->block_size ? self->block_size : SIZE_FIELD;

    buffers->in_size =
        self->given < self->unpacked ? 0 : MIN(buffers->in_size, wanted - self->gathered);
    memcpy(self->in + self->gathered, buffers->in, buffers->in_size);
    self->gathered += buffers->in_size;
    bool is_sound = self->gathered < wanted || use_gathered(self);

    buffers->out_size = MIN(buffers->out_size, self->unpacked - self->given);
    memcpy(buffers->out, self->out + self->given, buffers->out_size);
    self->given += buffers->out_size;
    return is_sound ? CODEC_MORE : CODEC_DAMAGED;
}

const struct codec codec_lz4_legacy = {"lz4", legacy_create, legacy_run, free,
                                       .has_no_end_mark = true};
