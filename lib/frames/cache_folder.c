#include "lib/frames/cache_folder.h"

#include "lib/base/clock.h"
#include "lib/base/folder_quota.h"
#include "lib/base/io.h"
#include "lib/base/shortage.h"
#include "lib/base/whole_file.h"

#include <sys/param.h>
#include <xxhash.h>

enum { MAX_FILES = 1024, MAX_TOTAL_SIZE = 64 << 20, ABANDONED_SECONDS = 3600 };

/* Only files with this suffix are ever deleted, so no other program may use it. */
static const char suffix[] = ".inquest-names";

/* Whoever else could write there could put any name on any frame. */
static int open_folder(const char *folder)
{
    shortage_check();
    return open_private_folder(folder);
}

/* A cache file starts with this. With the stamp as its seed, a stale file fails it too. */
static uint64_t checksum(uint64_t stamp, struct bytes contents)
{
    return XXH3_64bits_withSeed(contents.at, bytes_left(&contents), stamp);
}

struct bytes cache_read(const char *folder, const char *name, uint64_t stamp, struct arena *arena)
{
    char file_name[NAME_MAX + 1];

    snprintf(file_name, sizeof file_name, "%s%s", name, suffix);
    AUTO_CLOSE int parent = open_folder(folder);
    AUTO_CLOSE int fd =
        parent < 0 ? -1 : openat(parent, file_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    uint64_t expected;

    if (fd < 0 || !is_writable_only_by(fd, geteuid(), &status) ||
        status.st_size > CACHE_MAX_FILE_SIZE + 8 ||
        read_at(fd, &expected, sizeof expected, 0) != sizeof expected)
        return (struct bytes){0};
    size_t size = (size_t)status.st_size;
    uint8_t *data = arena_allocate(arena, size, 1);
    struct bytes contents = bytes_over(data, data ? read_at(fd, data, size, sizeof expected) : 0,
                                       (struct byte_format){0});
    return checksum(stamp, contents) == expected ? contents : (struct bytes){0};
}

void cache_write(const char *folder, const char *name, uint64_t stamp, struct bytes contents)
{
    uint64_t sum = checksum(stamp, contents);
    char path[PATH_MAX];

    if (!is_within_file_limit(sizeof sum + bytes_left(&contents)) || !make_private_folder(folder) ||
        snprintf(path, sizeof path, "%s/%s%s", folder, name, suffix) >= PATH_MAX)
        return;
    AUTO_CLOSE int parent = open_folder(folder);
    CLEANUP(whole_file_deinit) struct whole_file file = {0};
    if (parent < 0 || !whole_file_open(&file, path, FILE_DISPOSABLE))
        return;
    fwrite(&sum, sizeof sum, 1, file.stream);
    fwrite(contents.at, 1, bytes_left(&contents), file.stream);
    whole_file_commit(&file);
}

static bool describe_cached(void *context __attribute__((unused)), struct quota_file *file,
                            const struct stat *status)
{
    const char *dot = strrchr(file->name, '.');

    /* A least size bounds the number of files too. */
    file->size = MAX(file->size, MAX_TOTAL_SIZE / MAX_FILES);
    file->time = MAX(file->time, nanoseconds(status->st_atim));
    return dot && strcmp(dot, suffix) == 0;
}

void cache_trim(const char *folder)
{
    AUTO_CLOSE int fd = open_folder(folder);

    if (fd < 0)
        return;
    whole_file_sweep(folder, ABANDONED_SECONDS);
    folder_quota_enforce(&(struct folder_quota){MAX_TOTAL_SIZE, .describe = describe_cached}, fd);
}
