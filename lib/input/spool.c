#include "lib/input/spool.h"

#include "lib/base/cleanup.h"
#include "lib/base/io.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/statvfs.h>

static const uint64_t MAX_SIZE = 8ull << 30, FREE_SPACE_FLOOR = 1ull << 30;
static const uint64_t CHECK_INTERVAL = 16 << 20, BLOCK_SIZE = 4096;

static int create_file(void)
{
    /* Not /tmp, which is often memory. */
    const char *folder = secure_getenv("TMPDIR");
    char path[PATH_MAX];

    folder = folder && *folder ? folder : "/var/tmp";
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0)
        return fd;
    snprintf(path, sizeof path, "%s/inquest-XXXXXX", folder);
    fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

/* Returns why nothing more may be written, or NULL. */
static const char *check_room(struct spool *spool, uint64_t end)
{
    struct statvfs disk;

    if (spool->written >= MAX_SIZE || !is_within_file_limit(end))
        return "the temporary file reached its size limit";
    if (spool->fd < 0 && (spool->fd = create_file()) < 0)
        return "no temporary file could be made (set TMPDIR)";
    if (spool->written < spool->checked)
        return NULL;
    spool->checked = spool->written + CHECK_INTERVAL;
    if (!fstatvfs(spool->fd, &disk) && disk.f_bavail * disk.f_frsize < FREE_SPACE_FLOOR)
        return "the temporary folder's disk is nearly full (set TMPDIR)";
    return NULL;
}

/* How many bytes from the start lie in blocks that are all zeros, or in blocks that are not. */
static size_t run_length(uint64_t offset, const uint8_t *data, size_t size, bool of_zeros)
{
    size_t length = 0;

    for (size_t block; length < size; length += block) {
        block = MIN(size - length, BLOCK_SIZE - (offset + length) % BLOCK_SIZE);
        if (is_all_zero(data + length, block) != of_zeros)
            break;
    }
    return length;
}

static void write_run(struct spool *spool, uint64_t offset, const uint8_t *data, size_t size)
{
    spool->stopped = check_room(spool, offset + size);
    if (!spool->stopped && !write_at(spool->fd, data, size, offset))
        spool->stopped = "the temporary file could not be written";
    spool->written += size;
}

void spool_write(struct spool *spool, uint64_t offset, const uint8_t *data, size_t size)
{
    for (size_t done = 0, length; done < size && !spool->stopped; done += length) {
        done += run_length(offset + done, data + done, size - done, true);
        length = run_length(offset + done, data + done, size - done, false);
        if (length)
            write_run(spool, offset + done, data + done, length);
        spool->end = offset + done + (spool->stopped ? 0 : length);
    }
}

size_t spool_read(const struct spool *spool, uint64_t offset, void *buffer, size_t size)
{
    if (offset >= spool->end)
        return 0;
    size = MIN(size, spool->end - offset);
    /* Zeros at the end were never written. */
    size_t got = spool->fd < 0 ? 0 : read_at(spool->fd, buffer, size, offset);
    memset((uint8_t *)buffer + got, 0, size - got);
    return size;
}

void spool_deinit(struct spool *spool)
{
    cleanup_close(&spool->fd);
}
