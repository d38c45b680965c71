#include "cmd/batch/content.h"

#include "cmd/batch/disk_images.h"
#include "cmd/common/progress.h"
#include "lib/base/io.h"
#include "lib/process/elf_header.h"

#include <fnmatch.h>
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

bool content_is_binary(const struct content *content, const char *path)
{
    const struct source *source = content->source;
    struct elf_header header;

    if (content->format.kind != FORMAT_PROGRAM ||
        !elf_header_parse(source->at, (size_t)(source->end - source->at), &header))
        return false;
    /* Split DWARF and the files of dwz have the type of object files. */
    return header.type != ET_REL ||
           fnmatch("*.@(o|os|lo|obj|ko)?(.debug|.gz|.xz|.zst)", path, FNM_EXTMATCH) != 0;
}

char *content_short_text(const struct content *content, size_t limit)
{
    size_t size = (size_t)(content->source->end - content->source->at);

    return content->format.kind == FORMAT_TEXT && size < limit
               ? strndup((const char *)content->source->at, size)
               : NULL;
}

/* Zeros at the end were never written. */
static bool finish_copy(struct spill_file *copy, const char *what, struct inquest_error *error)
{
    if (!copy->stopped && copy->fd >= 0 &&
        (!is_within_file_limit(copy->end) || ftruncate(copy->fd, (off_t)copy->end) != 0))
        copy->stopped = "the temporary file could not be written";
    return !copy->stopped ||
           error_set(error, INQUEST_ERROR_LIMIT,
                     "this is %s that must be copied to be read, but %s", what, copy->stopped);
}

bool content_copy(struct content *content, struct spill_file *copy, struct inquest_error *error)
{
    const void *bytes;

    for (size_t size; !copy->stopped && (size = content_next(content, &bytes));)
        spill_file_write(copy, copy->end, bytes, size);
    return finish_copy(copy, content->format.description, error) &&
           content_verify(content, 0, error);
}

static ssize_t read_file(void *context, void *buffer, size_t size)
{
    struct file_reader *file = context;
    ssize_t got = pread(file->fd, buffer, size, (off_t)file->position);

    file->position += got > 0 ? (uint64_t)got : 0;
    ++*file->heartbeat;
    return got;
}

static bool rewind_file(void *context)
{
    ((struct file_reader *)context)->position = 0;
    return true;
}

struct inquest_reader file_reader(struct file_reader *file)
{
    return (struct inquest_reader){file, read_file, rewind_file};
}

int pipe_copy(int fd, struct inquest_error *error)
{
    static uint8_t block[1 << 20];
    CLEANUP(spill_file_deinit) struct spill_file copy = {.fd = -1, .is_unlimited = true};
    ssize_t got = 0;

    if (isatty(fd)) {
        error_set(error, INQUEST_ERROR_SYSTEM, "it is a terminal; pipe an archive into it");
        return -1;
    }
    widen_pipe(fd);
    while (!copy.stopped && (got = read_waiting(fd, block, sizeof block)) > 0) {
        spill_file_write(&copy, copy.end, block, (size_t)got);
        progress_show("Reading standard input", PROGRESS_BYTES, copy.end, PROGRESS_NO_TOTAL);
    }
    if (got < 0)
        error_set(error, INQUEST_ERROR_SYSTEM, "cannot read it: %m");
    else if (copy.fd < 0 && !copy.stopped)
        error_set(error, INQUEST_ERROR_DAMAGED, "%s came through it",
                  copy.end ? "only zeros" : "nothing");
    else if (finish_copy(&copy, "a stream", error))
        return take_fd(&copy.fd);
    return -1;
}
