#include "cmd/hook/container/host_paths.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int open_beneath(int folder, const char *path)
{
    struct open_how how = {.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
                           .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV};

    if (folder < 0) {
        errno = ENOENT;
        return -1;
    }
    return *path ? (int)syscall(SYS_openat2, folder, path, &how, sizeof how)
                 : fcntl(folder, F_DUPFD_CLOEXEC, 0);
}

struct fd_path fd_path(int fd)
{
    struct fd_path path;

    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

/* Merely opening a device can act on it. */
int reopen_regular(int path_only)
{
    struct stat status;

    if (path_only < 0 || fstat(path_only, &status) != 0)
        return -1;
    if (S_ISREG(status.st_mode))
        return open(fd_path(path_only).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return -1;
}

void act_as(uid_t uid, gid_t gid)
{
    setfsgid(gid);
    setfsuid(uid);
    /* Changing those ids can make the process dumpable again. */
    prctl(PR_SET_DUMPABLE, 0);
}

void act_as_self(void)
{
    act_as(geteuid(), getegid());
}
