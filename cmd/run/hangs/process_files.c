#include "cmd/run/hangs/process_files.h"

#include "lib/base/cleanup.h"
#include "lib/base/folder.h"
#include "lib/base/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_FILES = 256 };

ino_t inode_in_link(const char *link, const char *kind)
{
    return text_starts_with(link, kind) ? strtoull(link + strlen(kind), NULL, 10) : 0;
}

inode_list process_writable_inodes(pid_t pid, const char *kind)
{
    AUTO_DIR DIR *listing = opendir(proc_path(pid, "fd").text);
    inode_list inodes = {0};
    const char *name;
    struct stat status;

    for (size_t i = 0; i < MAX_FILES && (name = folder_next(listing)); i++) {
        char link[64] = "";
        if (readlinkat(dirfd(listing), name, link, sizeof link - 1) > 0 &&
            inode_in_link(link, kind) &&
            fstatat(dirfd(listing), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            status.st_mode & S_IWUSR)
            ARRAY_PUSH(&inodes, inode_in_link(link, kind));
    }
    return inodes;
}

bool inode_list_has(const inode_list *inodes, ino_t wanted)
{
    ARRAY_FOR_EACH (inode, inodes)
        if (*inode == wanted)
            return true;
    return false;
}

bool process_has_epoll(pid_t pid)
{
    AUTO_DIR DIR *listing = opendir(proc_path(pid, "fd").text);
    const char *name;

    for (size_t i = 0; i < MAX_FILES && (name = folder_next(listing)); i++) {
        char link[64] = "";
        if (readlinkat(dirfd(listing), name, link, sizeof link - 1) > 0 &&
            strcmp(link, "anon_inode:[eventpoll]") == 0)
            return true;
    }
    return false;
}

bool process_is_server(pid_t pid)
{
    /* Each format reads a line's inode, and only if its socket listens. */
    static const char tcp[] = "%*s %*s %*s 0A %*s %*s %*s %*s %*s %31s";
    inode_list sockets = process_writable_inodes(pid, "socket:[");
    char line[512], inode[32];
    bool is_found = false;

    for (size_t i = 0; i < 3 && sockets.count; i++) {
        AUTO_FILE FILE *table =
            proc_open(pid, (const char *[]){"net/tcp", "net/tcp6", "net/unix"}[i]);
        while (table && !is_found && fgets(line, sizeof line, table))
            is_found =
                sscanf(line, i < 2 ? tcp : "%*s %*s %*s 00010000 %*s %*s %31s", inode) == 1 &&
                inode_list_has(&sockets, strtoull(inode, NULL, 10));
    }
    free(sockets.items);
    return is_found;
}
