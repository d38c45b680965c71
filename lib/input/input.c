#include "lib/input/input.h"

#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/io.h"
#include "lib/input/memory_copy.h"
#include "lib/input/stream.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

static ssize_t pipe_read(void *context, void *buffer, size_t size)
{
    return read_waiting(((struct input *)context)->fd, buffer, size);
}

/* The descriptor's own position is shared with the caller, and with any process that is forked. */
static ssize_t file_read(void *context, void *buffer, size_t size)
{
    struct input *input = context;
    ssize_t got = pread(input->fd, buffer, size, (off_t)input->position);

    input->position += got > 0 ? (uint64_t)got : 0;
    return got;
}

static bool file_rewind(void *context)
{
    ((struct input *)context)->position = 0;
    return true;
}

bool input_init_reader(struct input *input, const struct inquest_reader *reader,
                       struct inquest_error *error)
{
    input->stream = stream_create(reader);
    return input->stream || error_no_memory(error);
}

bool input_init_fd(struct input *input, int fd, struct inquest_error *error)
{
    struct inquest_reader reader = {input, pipe_read, NULL};
    char magic[SELFMAG];
    struct stat status;

    input->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (input->fd < 0 || fstat(fd, &status))
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot read it: %m");
    if (S_ISDIR(status.st_mode))
        return error_set(error, INQUEST_ERROR_NOT_A_CORE, "this is a folder, not a core dump");
    if (S_ISREG(status.st_mode)) {
        input->size = (uint64_t)status.st_size;
        input->modified = nanoseconds(status.st_mtim);
        if (read_at(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0)
            return true;
        reader = (struct inquest_reader){input, file_read, file_rewind};
        file_rewind(input);
    }
    widen_pipe(fd);
    return input_init_reader(input, &reader, error);
}

void input_deinit(struct input *input)
{
    stream_destroy(input->stream);
    memory_copy_destroy(input->copy);
    cleanup_close(&input->fd);
}

size_t input_read(struct input *input, uint64_t offset, void *buffer, size_t size)
{
    if (input->stream)
        return stream_read(input->stream, offset, buffer, size);
    if (input->copy)
        return memory_copy_read(input->copy, offset, buffer, size);
    if (input->log)
        page_log_add(input->log, offset, size);
    return read_at(input->fd, buffer, size, offset);
}

bool input_is_at_hand(const struct input *input, uint64_t offset)
{
    return !input->stream || stream_is_at_hand(input->stream, offset);
}

bool input_failed(const struct input *input, struct inquest_error *error)
{
    return input->stream && stream_failed(input->stream, error);
}
