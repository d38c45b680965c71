#include "cmd/collector/database/stored_body.h"

#include "lib/base/error.h"
#include "report/json_read.h"

#include <zstd.h>

enum { ZSTD_LEVEL = 1 };

bool stored_body_compress(const struct buffer *plain, struct buffer *body)
{
    size_t room = ZSTD_compressBound(plain->size);

    body->data = malloc(room);
    body->size =
        body->data ? ZSTD_compress(body->data, room, plain->data, plain->size, ZSTD_LEVEL) : 0;
    return body->data && !ZSTD_isError(body->size);
}

size_t stored_body_size(const struct buffer *body)
{
    unsigned long long size = ZSTD_getFrameContentSize(body->data, body->size);

    return size <= MAX_DOCUMENT_SIZE ? size : 0;
}

bool stored_body_decompress(const struct buffer *body, struct buffer *plain,
                            struct inquest_error *error)
{
    size_t size = stored_body_size(body);

    *plain = (struct buffer){malloc(size + 1), size};
    if (!plain->data)
        return error_no_memory(error);
    if (size && ZSTD_decompress(plain->data, size, body->data, body->size) == size)
        return true;
    return error_set(error, INQUEST_ERROR_DAMAGED, "the stored report is damaged");
}
