#include "lib/base/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

bool make_private_folder(const char *path)
{
    AUTO_FREE char *prefix = strdup(path);

    for (char *slash = prefix; slash && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(prefix, 0700);
        *slash = '/';
    }
    return mkdir(path, 0700) == 0 || errno == EEXIST;
}

bool is_writable_only_by(int fd, uid_t user, struct stat *status)
{
    return fstat(fd, status) == 0 && status->st_uid == user &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

int open_private_folder(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;

    return fd >= 0 && is_writable_only_by(fd, geteuid(), &status) ? take_fd(&fd) : -1;
}

DIR *folder_open_at(int parent, const char *path)
{
    AUTO_CLOSE int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);

    if (listing)
        take_fd(&fd);
    return listing;
}

const char *folder_next(DIR *listing)
{
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}
