#include "lib/frames/cache_folder.h"

#include "lib/base/array.h"
#include "lib/base/cleanup.h"
#include "lib/base/folder.h"
#include "lib/base/io.h"
#include "lib/base/shortage.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { MAX_FILES = 1024, MAX_TOTAL_SIZE = 64 << 20 };

/* Only files so named are ever deleted, so it is one that no other program uses. */
static const char suffix[] = ".inquest-names";

static bool is_private(int fd, struct stat *status)
{
    return fstat(fd, status) == 0 && status->st_uid == geteuid() &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* Whoever else could write there could put any name on any frame. */
static int open_folder(const char *folder)
{
    shortage_check();
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;

    return fd >= 0 && is_private(fd, &status) ? take_fd(&fd) : -1;
}

static const char *file_name(const char *name, char buffer[NAME_MAX + 1])
{
    snprintf(buffer, NAME_MAX + 1, "%s%s", name, suffix);
    return buffer;
}

/* It comes first in the file. Seeded so, it shows staleness as well as damage. */
static uint64_t checksum(uint64_t stamp, struct bytes contents)
{
    return XXH3_64bits_withSeed(contents.at, bytes_left(&contents), stamp);
}

struct bytes cache_read(const char *folder, const char *name, uint64_t stamp, struct arena *arena)
{
    char buffer[NAME_MAX + 1];
    AUTO_CLOSE int parent = open_folder(folder);
    AUTO_CLOSE int fd = parent < 0 ? -1
                                   : openat(parent, file_name(name, buffer),
                                            O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    uint64_t expected;

    if (fd < 0 || !is_private(fd, &status) || status.st_size > CACHE_MAX_FILE_SIZE + 8 ||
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
    uint64_t sum = checksum(stamp, contents), unique;
    char temporary[NAME_MAX + 1], buffer[NAME_MAX + 1];

    if (!is_within_file_limit(sizeof sum + bytes_left(&contents)) ||
        getrandom(&unique, sizeof unique, GRND_NONBLOCK) != sizeof unique ||
        !make_private_folder(folder))
        return;
    snprintf(temporary, sizeof temporary, "new-%llx%s", (unsigned long long)unique, suffix);
    AUTO_CLOSE int parent = open_folder(folder);
    AUTO_CLOSE int fd = openat(parent, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && !(write_at(fd, &sum, sizeof sum, 0) &&
                     write_at(fd, contents.at, bytes_left(&contents), sizeof sum) &&
                     renameat(parent, temporary, parent, file_name(name, buffer)) == 0))
        unlinkat(parent, temporary, 0);
}

struct entry {
    const char *name;
    uint64_t size;
    time_t used;
};

static int compare_latest_first(const void *left, const void *right)
{
    return COMPARE(((const struct entry *)right)->used, ((const struct entry *)left)->used);
}

static bool is_ours(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, suffix) == 0;
}

void cache_trim(const char *folder)
{
    AUTO_CLOSE int fd = open_folder(folder);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    CLEANUP(arena_deinit) struct arena names = {0};
    ARRAY(struct entry) entries = {0};
    struct stat status;
    uint64_t total = 0;

    if (!listing)
        return;
    int parent = take_fd(&fd);
    for (const struct dirent *found; (found = readdir(listing));)
        if (is_ours(found->d_name) && !fstatat(parent, found->d_name, &status, AT_SYMLINK_NOFOLLOW))
            ARRAY_PUSH(&entries,
                       (struct entry){arena_string(&names, found->d_name), (uint64_t)status.st_size,
                                      MAX(status.st_atime, status.st_mtime)});
    ARRAY_SORT(&entries, compare_latest_first);
    ARRAY_FOR_EACH (entry, &entries)
        if (entry->name &&
            ((total += entry->size) > MAX_TOTAL_SIZE || entry - entries.items >= MAX_FILES))
            unlinkat(parent, entry->name, 0);
    closedir(listing);
    free(entries.items);
}
