#include "cmd/hook/dying.h"

#include "cmd/hook/cgroup.h"
#include "cmd/hook/system_file.h"
#include "lib/base/cleanup.h"
#include "lib/process/maps.h"
#include "lib/process/proc.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_DELETED_FILES = 256 };

/* An open /proc/PID stays with its process even if the pid is reused. So it is the right one if the
 * crashed process is still there afterwards: by its pidfd, or by its end of the pipe being open. */
static bool is_still_there(const struct crash *crash, int pidfd)
{
    struct pollfd gone = {pidfd, POLLIN}, hang_up = {crash->core};
    struct stat status;

    if (pidfd >= 0)
        return poll(&gone, 1, 0) == 0;
    return fstat(crash->core, &status) == 0 && S_ISFIFO(status.st_mode) &&
           poll(&hang_up, 1, 0) == 0;
}

static char *read_line(int process, const char *name)
{
    size_t size = 0;
    char *text = system_file_read(process, name, &size);

    while (size && (!text[size - 1] || text[size - 1] == '\n'))
        text[--size] = '\0';
    /* Arguments have zeros between them. */
    for (size_t i = 0; i < size; i++)
        if (!text[i])
            text[i] = ' ';
    return text;
}

static char *read_executable(int process)
{
    char path[PATH_MAX] = "";

    if (readlinkat(process, "exe", path, sizeof path - 1) <= 0)
        return NULL;
    path_strip_deleted(path);
    return strdup(path);
}

static char *read_cgroup(int process)
{
    AUTO_FREE char *text = system_file_read(process, "cgroup", NULL);
    const char *path = text ? strstr(text, "name=systemd:/") : NULL;

    if (text && !path)
        path = strstr(text, "0::/");
    path = path ? strchr(path, '/') : NULL;
    return path ? strndup(path, strcspn(path, "\n")) : NULL;
}

static bool has_other_pids(int process)
{
    struct stat theirs, ours;

    return fstatat(process, "ns/pid", &theirs, 0) == 0 && stat("/proc/self/ns/pid", &ours) == 0 &&
           theirs.st_ino != ours.st_ino;
}

/* Opening a device can act on it, so each file is looked at first. */
static int open_mapped_file(int process, const struct mapping *mapping)
{
    char path[64];
    struct stat status;

    snprintf(path, sizeof path, "map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
    AUTO_CLOSE int look = openat(process, path, O_PATH | O_CLOEXEC);
    if (look < 0 || fstat(look, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    snprintf(path, sizeof path, "/proc/self/fd/%d", look);
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static void hold_deleted_files(struct crash *crash, int process)
{
    struct mapping mapping;

    for (const char *text = crash->maps;
         crash->deleted_files.count < MAX_DELETED_FILES && maps_next(&text, &mapping);) {
        int fd = mapping.flags & PF_X && path_strip_deleted(mapping.path)
                     ? open_mapped_file(process, &mapping)
                     : -1;
        if (fd >= 0 && !ARRAY_PUSH(&crash->deleted_files, fd))
            close(fd);
    }
}

void dying_read(struct crash *crash, int pidfd)
{
    size_t auxv_size = 0;
    struct container container;

    AUTO_CLOSE int process = open(proc_path(crash->pid, "").text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_FREE char *status = system_file_read(process, "status", NULL);
    AUTO_FREE char *auxv = system_file_read(process, "auxv", &auxv_size);
    if (!status || !auxv_size || !is_still_there(crash, pidfd)) {
        crash->privileged = true;
        crash->reader = (struct identity){NOBODY, NOBODY};
        return;
    }
    crash_read_auxv(crash, auxv, auxv_size);
    crash_read_status(crash, status);
    if (crash->privileged)
        crash->reader.group_count = 0;
    crash->name = read_line(process, "comm");
    crash->command_line = read_line(process, "cmdline");
    crash->executable = read_executable(process);
    crash->maps = system_file_read(process, "maps", NULL);
    crash->cgroup = read_cgroup(process);
    crash->unit = cgroup_unit(crash->cgroup, false);
    crash->user_unit = cgroup_unit(crash->cgroup, true);
    crash->contained = has_other_pids(process) || cgroup_container(crash->cgroup, &container);
    hold_deleted_files(crash, process);
    /* The namespace's mounts would be taken apart as its last process goes. */
    crash->mounts = openat(process, "ns/mnt", O_RDONLY | O_CLOEXEC);
    crash->root = openat(process, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (crash->root < 0)
        crash->reader = (struct identity){NOBODY, NOBODY};
}
