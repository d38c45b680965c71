#include "lib/input/input.h"

#include "lib/base/cleanup.h"
#include "lib/base/io.h"
#include "lib/input/stream.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

static ssize_t fd_read(void *context, void *buffer, size_t size)
{
    return read(((struct input *)context)->fd, buffer, size);
}

static bool fd_rewind(void *context)
{
    return lseek(((struct input *)context)->fd, 0, SEEK_SET) == 0;
}

bool input_init_reader(struct input *input, const struct inquest_reader *reader,
                       struct inquest_error *error)
{
    input->stream = stream_create(reader);
    return input->stream || error_no_memory(error);
}

bool input_init_fd(struct input *input, int fd, struct inquest_error *error)
{
    struct inquest_reader reader = {input, fd_read, NULL};
    char magic[SELFMAG];
    struct stat status;

    input->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (input->fd < 0 || fstat(fd, &status))
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot read it: %m");
    if (S_ISDIR(status.st_mode))
        return error_set(error, INQUEST_ERROR_NOT_A_CORE, "this is a folder, not a core dump");
    if (S_ISREG(status.st_mode)) {
        input->size = (uint64_t)status.st_size;
        if (read_at(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0)
            return true;
        reader.rewind = fd_rewind;
        fd_rewind(input);
    }
    return input_init_reader(input, &reader, error);
}

void input_deinit(struct input *input)
{
    stream_destroy(input->stream);
    cleanup_close(&input->fd);
}

size_t input_read(struct input *input, uint64_t offset, void *buffer, size_t size)
{
    if (input->stream)
        return stream_read(input->stream, offset, buffer, size);
    return read_at(input->fd, buffer, size, offset);
}

bool input_failed(const struct input *input, struct inquest_error *error)
{
    return input->stream && stream_failed(input->stream, error);
}
