#include "lib/base/whole_file.h"

#include "lib/base/cleanup.h"
#include "lib/base/fd_path.h"
#include "lib/base/path.h"
#include "lib/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>

#define TEMPORARY_PREFIX ".inquest-"

static mode_t shared_mode(void)
{
    mode_t mask = umask(0077);

    umask(mask);
    return 0666 & ~mask;
}

/* A file with no name leaves nothing behind if its writer is killed. Naming it needs /proc. */
static int create_unnamed(const char *folder)
{
    AUTO_CLOSE int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    return fd >= 0 && access(fd_path(fd).text, F_OK) == 0 ? take_fd(&fd) : -1;
}

static char *temporary_name(const struct whole_file *file)
{
    uint64_t unique = (uint64_t)getpid();
    char *name;

    /* Early in a boot there is no randomness yet, and the pid will do. */
    (void)!getrandom(&unique, sizeof unique, GRND_NONBLOCK);
    return asprintf(&name, "%s/" TEMPORARY_PREFIX "%" PRIx64, file->folder, unique) < 0 ? NULL
                                                                                        : name;
}

static int create_named(struct whole_file *file)
{
    AUTO_FREE char *name = temporary_name(file);
    int fd = name ? open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;

    if (fd >= 0) {
        file->temporary = name;
        name = NULL;
    }
    return fd;
}

bool whole_file_open(struct whole_file *file, const char *path, enum file_access access)
{
    struct stat status;
    bool exists = access != FILE_DISPOSABLE && stat(path, &status) == 0;

    *file = (struct whole_file){.access = access};
    if (exists && !S_ISREG(status.st_mode))
        return (file->stream = fopen(path, "we"));
    /* Through a link, as a shell's ">" would go. */
    file->path = exists ? realpath(path, NULL) : strdup(path);
    if (!file->path || asprintf(&file->folder, "%.*s.", folder_length(file->path), file->path) < 0)
        return (file->folder = NULL);
    int fd = create_unnamed(file->folder);
    if (fd < 0 && (fd = create_named(file)) < 0)
        return false;
    if (access == FILE_SHARED)
        fchmod(fd, exists ? status.st_mode & 0777 : shared_mode());
    return (file->stream = fdopen(fd, "w"));
}

static bool link_as(const struct whole_file *file, const char *name)
{
    return name && linkat(AT_FDCWD, fd_path(fileno(file->stream)).text, AT_FDCWD, name,
                          AT_SYMLINK_FOLLOW) == 0;
}

/* A link cannot replace a file, so in that case the file has a temporary name for an instant. */
static bool put_in_place(struct whole_file *file)
{
    if (!file->temporary && link_as(file, file->path))
        return true;
    if (!file->temporary && !link_as(file, file->temporary = temporary_name(file)))
        return false;
    if (rename(file->temporary, file->path) != 0)
        return false;
    *file->temporary = '\0';
    return true;
}

bool whole_file_commit(struct whole_file *file)
{
    if (fflush(file->stream) != 0 || ferror(file->stream))
        return false;
    if (!file->path)
        return true;
    if (file->access == FILE_DISPOSABLE)
        return put_in_place(file);
    if (fsync(fileno(file->stream)) != 0 || !put_in_place(file))
        return false;

    /* The new name is durable only once its folder is. */
    AUTO_CLOSE int folder = open(file->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder < 0 || fsync(folder) == 0 || errno == EINVAL;
}

void whole_file_deinit(struct whole_file *file)
{
    int saved = errno;

    cleanup_file(&file->stream);
    if (file->temporary && *file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->folder);
    free(file->path);
    *file = (struct whole_file){0};
    errno = saved;
}

bool whole_file_write(const char *path, enum file_access access, const void *data, size_t size)
{
    CLEANUP(whole_file_deinit) struct whole_file file = {0};

    return whole_file_open(&file, path, access) && fwrite(data, 1, size, file.stream) == size &&
           whole_file_commit(&file);
}

void whole_file_sweep(const char *folder, unsigned seconds)
{
    AUTO_DIR DIR *listing = opendir(folder);
    struct stat status;

    for (const char *name; (name = folder_next(listing));)
        if (text_starts_with(name, TEMPORARY_PREFIX) &&
            (!seconds || (fstatat(dirfd(listing), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                          status.st_mtime < time(NULL) - (time_t)seconds)))
            unlinkat(dirfd(listing), name, 0);
}
