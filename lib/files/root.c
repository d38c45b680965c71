#include "lib/files/root.h"

#include "lib/base/cleanup.h"
#include "lib/base/shortage.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { MAX_RACES = 8 };

static int open_within(const struct root *root, const char *path, unsigned flags)
{
    struct open_how how = {.flags = flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int fd, races = 0;

    shortage_check();
    if (root->fd < 0)
        return open(path, (int)how.flags);
    /* EAGAIN: a rename or mount anywhere on the system raced with a "..". */
    do
        fd = (int)syscall(SYS_openat2, root->fd, path, &how, sizeof how);
    while (fd < 0 && errno == EAGAIN && races++ < MAX_RACES);
    return fd;
}

bool root_init(struct root *root, const char *path, const char *role, struct inquest_error *error)
{
    *root = (struct root){path, open(path, O_PATH | O_DIRECTORY | O_CLOEXEC)};
    if (root->fd < 0)
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot open the %s %s: %m", role, path);
    AUTO_CLOSE int inside = open_within(root, "/", O_PATH);
    return inside >= 0 ||
           error_set(error, INQUEST_ERROR_SYSTEM,
                     "cannot open files inside the %s %s (this needs openat2, from Linux 5.6): %m",
                     role, path);
}

void root_deinit(struct root *root)
{
    cleanup_close(&root->fd);
}

static bool is_regular(int fd)
{
    struct stat status;

    if (fd < 0 || fstat(fd, &status))
        return false;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return S_ISREG(status.st_mode);
}

int root_open(const struct root *root, const char *path)
{
    if (root->open_file) {
        AUTO_CLOSE int given = root->open_file(root->context, path);
        return is_regular(given) ? take_fd(&given) : -1;
    }
    /* Merely opening a device can act on it, so look first. */
    AUTO_CLOSE int look = open_within(root, path, O_PATH);
    AUTO_CLOSE int fd =
        is_regular(look) ? open_within(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY) : -1;

    return is_regular(fd) ? take_fd(&fd) : -1;
}
