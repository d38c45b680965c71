#include "lib/files/pinned_files.h"

#include "lib/base/cleanup.h"
#include "lib/base/io.h"
#include "lib/base/known_code.h"
#include "lib/base/path.h"
#include "lib/elf/file_stamp.h"
#include "lib/files/root.h"
#include "lib/input/spill_file.h"
#include "lib/process/maps.h"
#include "lib/process/proc.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

/* A package manager replaces a file, and never writes into it. */
static const char *const installed[] = {"/usr/lib*", "/usr/bin/*", "/usr/sbin/*", "/usr/share/*",
                                        "/lib*/*",   "/bin/*",     "/nix/*",      NULL};

static struct pinned_file *find(const struct pinned_files *files, const char *path)
{
    struct pinned_file *file = files->first;

    while (file && strcmp(file->path, path) != 0)
        file = file->next;
    return file;
}

const struct pinned_file *pinned_files_find(const struct pinned_files *files, const char *path)
{
    const struct pinned_file *file = find(files, path);
    return file && file->fd >= 0 ? file : NULL;
}

/* The original stays if there is no room for a copy. */
static void replace_with_copy(struct pinned_file *file)
{
    AUTO_CLOSE int copy = is_within_file_limit(file->stamp.size) ? temporary_file_create() : -1;
    off_t done = 0;

    while (copy >= 0 && sendfile(copy, file->fd, &done, 1 << 30) > 0)
        ;
    if (file->awaits_copy)
        fcntl(file->fd, F_SETLEASE, F_UNLCK);
    file->awaits_copy = false;
    if (copy >= 0 && (uint64_t)done == file->stamp.size)
        dup3(copy, file->fd, O_CLOEXEC);
}

static bool may_be_overwritten(const struct pinned_file *file)
{
    char magic[SELFMAG];

    return !text_matches_any(file->path, installed) &&
           faccessat(AT_FDCWD, file->path, W_OK, AT_EACCESS) == 0 &&
           read_at(file->fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* Takes over the descriptor. */
static struct pinned_file *pin(struct pinned_files *files, const char *path, int given_fd)
{
    AUTO_CLOSE int fd = given_fd;
    struct pinned_file *file = ARENA_NEW(&files->arena, struct pinned_file);
    struct stat status;

    if (!file || !(file->path = arena_string(&files->arena, path)))
        return NULL;
    file->next = files->first;
    files->first = file;
    file->fd = fd >= 0 && fstat(fd, &status) == 0 ? take_fd(&fd) : -1;
    if (file->fd < 0)
        return NULL;
    file->stamp = file_stamp_of(&status);
    if (files->copies_programs && may_be_overwritten(file)) {
        /* A lease's holder is told of a writer by a signal. This one is ignored by default. */
        file->awaits_copy =
            fcntl(file->fd, F_SETSIG, SIGURG) == 0 && fcntl(file->fd, F_SETLEASE, F_RDLCK) == 0;
        if (!file->awaits_copy)
            replace_with_copy(file);
    }
    return file;
}

/* Only root may follow the links in map_files. */
static int open_mapped(pid_t tid, const char *path, uint64_t start, uint64_t end)
{
    char link[PATH_MAX + 64] = "";

    snprintf(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, start, end);
    int fd = root_open(&HOST_ROOT, link);
    if (fd >= 0)
        return fd;
    ssize_t length = readlink(proc_path(tid, "exe").text, link, sizeof link - 1);
    if (length == (ssize_t)strlen(path) && memcmp(link, path, (size_t)length) == 0)
        return root_open(&HOST_ROOT, proc_path(tid, "exe").text);
    snprintf(link, sizeof link, "/proc/%d/root%s", tid, path);
    return path_is_deleted(path) ? -1 : root_open(&HOST_ROOT, link);
}

/* Debug information that goes by the program's name is likely to be removed with it. */
static void pin_companions(struct pinned_files *files, const char *path)
{
    static const char *const names[][2] = {
        {"", ".debug"}, {"", ".dbg"}, {"", ".dwp"}, {".debug/", ".debug"}};
    char companion[PATH_MAX];

    for (size_t i = 0; i < LENGTH(names); i++) {
        snprintf(companion, sizeof companion, "%.*s%s%s%s", folder_length(path), path, names[i][0],
                 basename(path), names[i][1]);
        int fd = root_open(&HOST_ROOT, companion);
        if (fd >= 0)
            pin(files, companion, fd);
    }
}

const struct pinned_file *pinned_files_add(struct pinned_files *files, pid_t tid, const char *path,
                                           uint64_t start, uint64_t end)
{
    char name[PATH_MAX];

    snprintf(name, sizeof name, "%s", path);
    path_strip_deleted(name);
    if (find(files, name))
        return pinned_files_find(files, name);
    if (!text_matches_any(name, installed))
        pin_companions(files, name);
    return pin(files, name, open_mapped(tid, path, start, end));
}

void pinned_files_finish(struct pinned_files *files)
{
    for (struct pinned_file *file = files->first; file; file = file->next)
        if (file->awaits_copy)
            replace_with_copy(file);
}

void pinned_files_deinit(struct pinned_files *files)
{
    for (struct pinned_file *file = files->first; file; file = file->next)
        cleanup_close(&file->fd);
    arena_deinit(&files->arena);
    *files = (struct pinned_files){0};
}
