/* Reads and writes that carry on where the system calls would stop. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* As read(2), but it waits for bytes: some runtimes leave standard input non-blocking. */
static inline ssize_t read_waiting(int fd, void *buffer, size_t size)
{
    ssize_t got;

    while ((got = read(fd, buffer, size)) < 0 && (errno == EAGAIN || errno == EINTR))
        poll(&(struct pollfd){fd, POLLIN}, 1, -1);
    return got;
}

/* Lets a pipe's writer work on while the reader does. Anything else is left as it is. */
static inline void widen_pipe(int fd)
{
    fcntl(fd, F_SETPIPE_SZ, 1 << 20);
}

/* Short only at the end of the file, or on an error. */
static inline size_t read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
    size_t done = 0;
    ssize_t got;

    while (done < size && (got = TEMP_FAILURE_RETRY(pread(fd, (char *)buffer + done, size - done,
                                                          (off_t)(offset + done)))) > 0)
        done += (size_t)got;
    return done;
}

/* Writing past the limit on the size of files raises SIGXFSZ. */
static inline bool is_within_file_limit(uint64_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

static inline bool write_at(int fd, const void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = TEMP_FAILURE_RETRY(
            pwrite(fd, (const char *)data + done, size - done, (off_t)(offset + done)));
        if (put <= 0)
            return false;
        done += (size_t)put;
    }
    return true;
}

static inline bool is_all_zero(const uint8_t *data, size_t size)
{
    return !size || (!data[0] && memcmp(data, data + 1, size - 1) == 0);
}
