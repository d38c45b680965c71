/* The form in which the database keeps a report's JSON or a core: one zstd frame. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/inquest.h"

/* False when out of memory. */
bool stored_body_compress(const struct buffer *plain, struct buffer *body);
/* The size that it decompresses to; 0 if it is damaged. */
size_t stored_body_size(const struct buffer *body);
bool stored_body_decompress(const struct buffer *body, struct buffer *plain,
                            struct inquest_error *error);
