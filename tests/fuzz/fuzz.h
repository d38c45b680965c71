/* What the fuzz targets share. seeds.py writes each target's inputs in the form that it reads. */
#pragma once

#include "lib/arch/arch.h"
#include "lib/base/array.h"
#include "lib/inquest.h"

#include <assert.h>
#include <sys/param.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline struct bytes fuzz_input(const uint8_t *data, size_t size)
{
    return bytes_over(data, size, (struct byte_format){.word_size = 8});
}

/* One byte chooses the architecture, and with it the format of all that follows. */
static inline const struct arch *fuzz_take_arch(struct bytes *input)
{
    static const struct arch *const arches[] = {
        &arch_aarch64, &arch_arm,     &arch_i386,  &arch_loongarch64,
        &arch_ppc64le, &arch_riscv64, &arch_s390x, &arch_x86_64,
    };
    const struct arch *arch = arches[bytes_u8(input) % LENGTH(arches)];

    input->format = arch->notes->format;
    return arch;
}

/* The context of an inquest_reader. */
struct fuzz_stream {
    struct bytes all, rest;
    size_t step; /* the most that one read gives */
};

static inline ssize_t fuzz_stream_read(void *context, void *buffer, size_t size)
{
    struct fuzz_stream *stream = context;

    size = MIN(MIN(size, stream->step), bytes_left(&stream->rest));
    memcpy(buffer, bytes_skip(&stream->rest, size), size);
    return (ssize_t)size;
}

static inline bool fuzz_stream_rewind(void *context)
{
    struct fuzz_stream *stream = context;

    stream->rest = stream->all;
    return true;
}
