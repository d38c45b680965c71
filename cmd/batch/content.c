#include "cmd/batch/content.h"

#include "cmd/batch/disk_images.h"
#include "lib/base/io.h"

#include <sys/param.h>

enum { TAR_END_SIZE = 1024, TAR_RECORD_SIZE = 10240, ZIP_END_SIZE = 22 };

static const char DEBIAN_START[] = "!<arch>\ndebian-binary";

bool content_open(struct content *content)
{
    content_close(content);
    *content = (struct content){content->reader};
    if (!content->reader.rewind(content->reader.context))
        return error_set(&content->failure, INQUEST_ERROR_SYSTEM, "it could not be read again");
    struct source *source = content->source = source_open(&content->reader, &content->failure);
    if (!source)
        return error_no_memory(&content->failure);

    size_t size = source_fill(source, SOURCE_BUFFER_SIZE), head = MIN(size, IDENTIFY_HEAD_SIZE);
    content->format = identify_format(source->at, head);
    if (content->format.kind == FORMAT_UNKNOWN)
        disk_image_identify(source->at, size, &content->format);
    content->is_compressed = source->inner;
    content->starts_with_zeros = is_all_zero(source->at, head);
    content->seems_all_zeros = size && is_all_zero(source->at, size);
    content->is_tiny = size < strlen("!<arch>\n");
    content->is_debian_package =
        size >= strlen(DEBIAN_START) && memcmp(source->at, DEBIAN_START, strlen(DEBIAN_START)) == 0;
    content->is_empty_archive =
        (size == ZIP_END_SIZE && memcmp(source->at, "PK\5\6", 4) == 0) ||
        ((size == TAR_END_SIZE || size == TAR_RECORD_SIZE) && is_all_zero(source->at, size));
    return true;
}

void content_close(struct content *content)
{
    source_destroy(content->source);
    content->source = NULL;
}

size_t content_next(struct content *content, const void **bytes)
{
    size_t size = content->source ? source_fill(content->source, 1) : 0;

    if (size) {
        *bytes = content->source->at;
        content->source->at += size;
    }
    return size;
}

bool content_verify(struct content *content, uint64_t limit, struct inquest_error *error)
{
    const void *bytes;

    for (size_t size; limit && (size = content_next(content, &bytes));)
        limit -= MIN(limit, size);
    if (content->failure.kind) {
        *error = content->failure;
        return false;
    }
    for (const struct source *source = content->source; source; source = source->inner)
        if (source->is_cut)
            return error_set(error, INQUEST_ERROR_DAMAGED, "its compressed stream is truncated");
    return true;
}
