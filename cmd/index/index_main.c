/* inquest-index FOLDER MIB shared|private: gives the debug file on standard input an index.
 *
 * It creates the index as an empty file and exits, leaving a process in the background to fill it,
 * with a lock on it. That process creates nothing, so the folder can be deleted at any moment.
 *
 * The debug file is parsed only in a sandbox that can open nothing, and writes to that one file. So
 * a debug file that takes over its parser can spoil no index but its own, and no core has any part
 * in one. */
#include "cmd/common/command.h"
#include "cmd/common/messages.h"
#include "cmd/index/index_folder.h"
#include "cmd/isolate/sandbox.h"
#include "lib/base/folder.h"
#include "lib/dwarf/index/index_file.h"
#include "lib/dwarf/index/make_index.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

/* The sections count as memory too, though they are only mapped. */
enum { CPU_SECONDS = 1800, MIB_BESIDES_SECTIONS = 4096, NICENESS = 10 };
/* An index takes at most this part of the room that is free. */
enum { SHARE_OF_FREE_ROOM = 4 };

static bool is_sound_or_under_way(const struct index_paths *paths)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_CLOSE int fd = open(paths->index, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;

    if (!is_writable_only_by(fd, geteuid(), &status))
        return false;
    if (flock(fd, LOCK_SH | LOCK_NB) != 0)
        return true;
    struct debug_index *index = debug_index_open(take_fd(&fd), &paths->stamp, &arena);
    return index && debug_index_verify(index);
}

/* An old one is never written over, since analyses may have it mapped. */
static int create_index(const struct index_folder *folder, const struct index_paths *paths)
{
    unlink(paths->index);
    AUTO_CLOSE int fd = open(paths->index, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    return fd >= 0 && flock(fd, LOCK_EX) == 0 &&
                   (!folder->is_shared || chmod(folder->path, 0711) == 0)
               ? take_fd(&fd)
               : -1;
}

static bool limit_file_size(const struct index_folder *folder, int out)
{
    struct statvfs disk;
    struct rlimit limit;

    if (fstatvfs(out, &disk) != 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0)
        return false;
    uint64_t room = MIN((uint64_t)folder->limit_mib << 20,
                        (uint64_t)disk.f_bavail * disk.f_frsize / SHARE_OF_FREE_ROOM);
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, room);
    signal(SIGXFSZ, SIG_IGN);
    return setrlimit(RLIMIT_FSIZE, &limit) == 0;
}

static bool make_in_sandbox(const struct index_folder *folder, int out)
{
    struct sandbox sandbox = {{NOBODY, NOBODY},
                              -1,
                              CPU_SECONDS,
                              folder->limit_mib + MIB_BESIDES_SECTIONS,
                              .readable_folders = (const char *[]){NULL}};
    struct inquest_error error;
    pid_t child = fork();
    int status = 0;

    if (child == 0)
        _exit(dup2(out, STDOUT_FILENO) >= 0 && close_range(STDERR_FILENO + 1, ~0U, 0) == 0 &&
                      limit_file_size(folder, STDOUT_FILENO) &&
                      complain_unless(sandbox_enter(&sandbox, &error), &error) &&
                      debug_index_make(STDIN_FILENO, STDOUT_FILENO)
                  ? EXIT_SUCCESS
                  : EXIT_FAILURE);
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

/* Makers take turns, so that only one unfinished index at a time can be beyond the limit. */
static void fill_index(const struct index_folder *folder, const struct index_paths *paths, int out)
{
    AUTO_CLOSE int turn = open_private_folder(folder->path);
    struct stat status;

    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    if (turn < 0 || TEMP_FAILURE_RETRY(flock(turn, LOCK_EX)) != 0 || fstat(out, &status) != 0 ||
        !status.st_nlink)
        return;
    if (make_in_sandbox(folder, out) && (!folder->is_shared || fchmod(out, 0644) == 0))
        (void)!truncate(paths->meetings, 0);
    else
        (void)!ftruncate(out, 0);
    index_folder_trim(folder);
}

int main(int argc, char **argv)
{
    struct index_paths paths;

    if (argc != 4 || !index_paths_init(&paths, ".", STDIN_FILENO)) {
        complain("this program is for inquest to run");
        return EXIT_USAGE;
    }
    struct index_folder folder = {".", (unsigned)strtoul(argv[2], NULL, 10),
                                  strcmp(argv[3], "shared") == 0};
    AUTO_CLOSE int place = open_private_folder(argv[1]);

    signal(SIGCHLD, SIG_DFL);
    if (fchdir(place) != 0)
        return EXIT_FAILURE;
    if (is_sound_or_under_way(&paths))
        return EXIT_SUCCESS;
    AUTO_CLOSE int out = create_index(&folder, &paths);
    /* A new session, so that Ctrl-C and a closed terminal leave it alone. */
    pid_t child = out >= 0 && setsid() >= 0 ? fork() : -1;
    if (child == 0)
        fill_index(&folder, &paths, out);
    return child < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
