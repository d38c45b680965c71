#include "lib/input/spill_file.h"

#include "lib/base/cleanup.h"
#include "lib/base/io.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/statvfs.h>

static const uint64_t MAX_SIZE = 8ull << 30, FREE_SPACE_FLOOR = 1ull << 30;
static const uint64_t CHECK_INTERVAL = 16 << 20, BLOCK_SIZE = 4096;

static int provided_fd = -1;

void spill_file_provide(int fd)
{
    provided_fd = fd;
}

int temporary_file_create(void)
{
    if (provided_fd >= 0)
        return take_fd(&provided_fd);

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
static const char *check_room(struct spill_file *spill, uint64_t end)
{
    struct statvfs disk;

    if ((spill->written >= MAX_SIZE && !spill->is_unlimited) || !is_within_file_limit(end))
        return "the temporary file reached its size limit";
    if (spill->fd < 0 && (spill->fd = temporary_file_create()) < 0)
        return "no temporary file could be made (set TMPDIR)";
    if (spill->written < spill->checked)
        return NULL;
    spill->checked = spill->written + CHECK_INTERVAL;
    if (!fstatvfs(spill->fd, &disk) && disk.f_bavail * disk.f_frsize < FREE_SPACE_FLOOR)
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

static void write_run(struct spill_file *spill, uint64_t offset, const uint8_t *data, size_t size)
{
    spill->stopped = check_room(spill, offset + size);
    if (!spill->stopped && !write_at(spill->fd, data, size, offset))
        spill->stopped = "the temporary file could not be written";
    spill->written += size;
}

void spill_file_write(struct spill_file *spill, uint64_t offset, const uint8_t *data, size_t size)
{
    for (size_t done = 0, length; done < size && !spill->stopped; done += length) {
        done += run_length(offset + done, data + done, size - done, true);
        length = run_length(offset + done, data + done, size - done, false);
        if (length)
            write_run(spill, offset + done, data + done, length);
        spill->end = offset + done + (spill->stopped ? 0 : length);
    }
}

size_t spill_file_read(const struct spill_file *spill, uint64_t offset, void *buffer, size_t size)
{
    if (offset >= spill->end)
        return 0;
    size = MIN(size, spill->end - offset);
    /* Zeros at the end were never written. */
    size_t got = spill->fd < 0 ? 0 : read_at(spill->fd, buffer, size, offset);
    memset((uint8_t *)buffer + got, 0, size - got);
    return size;
}

void spill_file_deinit(struct spill_file *spill)
{
    cleanup_close(&spill->fd);
}
