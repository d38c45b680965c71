#include "cmd/hook/crash_from_proc.h"

#include "cmd/common/messages.h"
#include "cmd/hook/cgroup.h"
#include "cmd/hook/container/host_paths.h"
#include "cmd/hook/system_file.h"
#include "lib/base/cleanup.h"
#include "lib/process/maps.h"
#include "lib/process/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_DELETED_FILES = 256 };

/* An open /proc/PID stays with its process even if the pid is reused. So it is the right one if the
 * crashed process is still there afterwards: by its pidfd, or by its end of the pipe being open. */
static bool is_process_alive(const struct crash *crash, int pidfd)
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

/* Do /proc/PID/NAME and our own lead to different things? */
static bool differs_from_ours(int process, const char *name)
{
    struct stat theirs, ours;

    return fstatat(process, name, &theirs, 0) == 0 &&
           stat(proc_path(getpid(), name).text, &ours) == 0 &&
           (theirs.st_ino != ours.st_ino || theirs.st_dev != ours.st_dev);
}

static int open_mapped_file(int process, const struct mapping *mapping)
{
    char path[64];

    snprintf(path, sizeof path, "map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
    AUTO_CLOSE int path_only = openat(process, path, O_PATH | O_CLOEXEC);
    return reopen_regular(path_only);
}

static void open_deleted_files(struct crash *crash, int process)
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

static int open_folder(pid_t tid)
{
    return open(proc_path(tid, "").text, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool has_memory(int thread)
{
    size_t size = 0;

    free(system_file_read(thread, "auxv", &size));
    return size;
}

/* A leader that has exited before its other threads has no memory, root or files in /proc. The
 * folders under task/ have no map_files, so it is /proc/TID that is opened. */
static int open_live_thread(int process, pid_t pid)
{
    pid_list threads = {0};
    int found = -1;
    char name[32];

    proc_threads(pid, &threads);
    for (size_t i = 0; found < 0 && i < threads.count; i++) {
        AUTO_CLOSE int thread = open_folder(threads.items[i]);
        snprintf(name, sizeof name, "task/%d", threads.items[i]);
        if (has_memory(thread) && faccessat(process, name, F_OK, 0) == 0)
            found = take_fd(&thread);
    }
    free(threads.items);
    return found;
}

static void read_thread_names(struct crash *crash)
{
    pid_list threads = {0};

    proc_threads(crash->pid, &threads);
    ARRAY_FOR_EACH (tid, &threads) {
        struct thread_name name = {crash->contained ? proc_status(*tid).own_tid : *tid};
        proc_name(*tid, name.text);
        if (*name.text)
            ARRAY_PUSH(&crash->thread_names, name);
    }
    free(threads.items);
}

static void assume_privileged(struct crash *crash)
{
    crash->privileged = true;
    crash->reader = (struct identity){NOBODY, NOBODY};
}

static void read_process(struct crash *crash, int pidfd)
{
    size_t auxv_size = 0;
    AUTO_CLOSE int process = open_folder(crash->pid);
    AUTO_CLOSE int thread = open_live_thread(process, crash->pid);
    AUTO_FREE char *status = system_file_read(thread, "status", NULL);
    AUTO_FREE char *auxv = system_file_read(thread, "auxv", &auxv_size);

    if (!status || !auxv_size || !is_process_alive(crash, pidfd))
        return assume_privileged(crash);
    crash_read_auxv(crash, auxv, auxv_size);
    crash_read_status(crash, status);
    if (crash->privileged)
        crash->reader.group_count = 0;
    crash->name = read_line(process, "comm");
    crash->command_line = read_line(thread, "cmdline");
    crash->executable = read_executable(thread);
    crash->maps = system_file_read(thread, "maps", NULL);
    crash->cgroup = read_cgroup(thread);
    crash->unit = cgroup_unit(crash->cgroup, false);
    crash->user_unit = cgroup_unit(crash->cgroup, true);
    crash->contained = differs_from_ours(thread, "ns/pid") || cgroup_is_container(crash->cgroup);
    read_thread_names(crash);
    open_deleted_files(crash, thread);
    crash->has_other_root = differs_from_ours(thread, "root");
    if (!crash->has_other_root && !differs_from_ours(thread, "ns/mnt") &&
        faccessat(thread, "root", F_OK, 0) == 0)
        return;
    /* An open namespace keeps its mounts after its last process has exited. */
    crash->mount_namespace = openat(thread, "ns/mnt", O_RDONLY | O_CLOEXEC);
    crash->root = openat(thread, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (crash->root < 0)
        crash->reader = (struct identity){NOBODY, NOBODY};
}

struct proc_read {
    struct crash crash;
    int pidfd;
};

static void *read_in_thread(void *context)
{
    struct proc_read *job = context;

    read_process(&job->crash, job->pidfd);
    return NULL;
}

/* The process's files may be on a file system that never answers. Only a fatal signal ends such a
 * wait, so it is left to a thread, with a copy of the crash, that can be abandoned. */
void crash_from_proc(struct crash *crash, int pidfd, unsigned seconds)
{
    static struct proc_read job;
    struct timespec deadline;
    pthread_t reader;

    job = (struct proc_read){*crash, pidfd};
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds;
    errno = pthread_create(&reader, NULL, read_in_thread, &job);
    if (errno) {
        complain("cannot start a thread to read /proc/%d: %m", crash->pid);
        assume_privileged(crash);
    } else if (pthread_clockjoin_np(reader, NULL, CLOCK_MONOTONIC, &deadline) != 0) {
        complain("/proc/%d did not answer in %u s, so the report has only what the core tells",
                 crash->pid, seconds);
        assume_privileged(crash);
    } else {
        *crash = job.crash;
    }
}
