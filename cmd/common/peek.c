#include "cmd/common/peek.h"

#include "lib/base/cleanup.h"

#include <fcntl.h>
#include <sys/stat.h>

size_t peek_file(const char *path, void *head, size_t size)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t got = fd < 0 ? 0 : read(fd, head, size);
    return got > 0 ? (size_t)got : 0;
}
