/* The content encoding between uploader and collector. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/inquest.h"

/* False when out of memory. */
bool gzip_pack(const struct buffer *plain, struct buffer *packed);

/* What the trailer says that it unpacks to. */
size_t gzip_stated_size(const struct buffer *packed);
/* Never makes more than the stated size, so a bomb can be refused unopened. */
bool gzip_unpack(const struct buffer *packed, struct buffer *plain, struct inquest_error *error);
