#include "cmd/hook/container/host_paths.h"

#include "lib/base/fd_path.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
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

/* The type is checked first, since opening a device can have side effects. */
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
