#include "report/whole_file.h"

#include "report/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static mode_t shared_mode(void)
{
    mode_t mask = umask(0077);

    umask(mask);
    return 0666 & ~mask;
}

bool whole_file_open(struct whole_file *file, const char *path, enum file_access access)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;

    *file = (struct whole_file){0};
    if (exists && !S_ISREG(status.st_mode))
        return (file->stream = fopen(path, "we"));
    /* Through a link, as a shell's ">" would go. */
    file->path = exists ? realpath(path, NULL) : strdup(path);
    if (!file->path || asprintf(&file->temporary, "%.*s.inquest-XXXXXX",
                                (int)(basename(file->path) - file->path), file->path) < 0)
        return (file->temporary = NULL);
    int fd = mkostemp(file->temporary, O_CLOEXEC);
    if (fd < 0)
        *file->temporary = '\0';
    else if (access == FILE_SHARED)
        fchmod(fd, exists ? status.st_mode & 0777 : shared_mode());
    return fd >= 0 && (file->stream = fdopen(fd, "w"));
}

bool whole_file_commit(struct whole_file *file)
{
    if (fflush(file->stream) != 0 || ferror(file->stream))
        return false;
    if (!file->temporary)
        return true;
    if (fsync(fileno(file->stream)) != 0 || rename(file->temporary, file->path) != 0)
        return false;

    /* The new name is durable only once its folder is. */
    memcpy(basename(file->temporary), ".", 2);
    AUTO_CLOSE int folder = open(file->temporary, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    *file->temporary = '\0';
    return folder < 0 || fsync(folder) == 0 || errno == EINVAL;
}

void whole_file_deinit(struct whole_file *file)
{
    int saved = errno;

    cleanup_file(&file->stream);
    if (file->temporary && *file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (struct whole_file){0};
    errno = saved;
}
