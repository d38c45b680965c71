#include "cmd/upload/gzip.h"

#include "lib/base/error.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>

enum { LEVEL = 6, SMALLEST_STREAM = 18 };

bool gzip_pack(const struct buffer *plain, struct buffer *packed)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);
    size_t room = libdeflate_gzip_compress_bound(compressor, plain->size);

    *packed = (struct buffer){compressor ? malloc(room) : NULL};
    if (packed->data)
        packed->size =
            libdeflate_gzip_compress(compressor, plain->data, plain->size, packed->data, room);
    libdeflate_free_compressor(compressor);
    return packed->size;
}

size_t gzip_stated_size(const struct buffer *packed)
{
    uint32_t size = 0;

    if (packed->size >= SMALLEST_STREAM && memcmp(packed->data, "\x1f\x8b", 2) == 0)
        memcpy(&size, packed->data + packed->size - sizeof size, sizeof size);
    return le32toh(size);
}

bool gzip_unpack(const struct buffer *packed, struct buffer *plain, struct inquest_error *error)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    size_t size = gzip_stated_size(packed), used = 0;

    *plain = (struct buffer){decompressor ? malloc(size + 1) : NULL, size};
    bool whole = plain->data && size &&
                 libdeflate_gzip_decompress_ex(decompressor, packed->data, packed->size,
                                               plain->data, size, &used, NULL) == 0 &&
                 used == packed->size;
    libdeflate_free_decompressor(decompressor);
    if (!plain->data)
        return error_no_memory(error);
    return whole || error_set(error, INQUEST_ERROR_DAMAGED, "it is not one whole gzip stream");
}
