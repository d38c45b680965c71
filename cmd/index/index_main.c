/* inquest-index FOLDER MIB shared|private: gives the debug file on standard input an index.
 *
 * The file is parsed only in a sandbox that can open nothing, and writes to one unnamed file. This
 * process names that file by the debug file's stamp. So a debug file that takes over its parser can
 * spoil no index but its own, and no core has any part in one. */
#include "cmd/common/command.h"
#include "cmd/common/messages.h"
#include "cmd/index/index_folder.h"
#include "cmd/isolate/sandbox.h"
#include "lib/base/whole_file.h"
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
enum { CPU_SECONDS = 1800, MIB_BESIDES_SECTIONS = 4096 };
/* An index takes at most this part of the room that is free. */
enum { SHARE_OF_FREE_ROOM = 4 };

static bool has_sound_index(const struct index_paths *paths)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_CLOSE int fd = open(paths->index, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    struct debug_index *index = is_writable_only_by(fd, geteuid(), &status)
                                    ? debug_index_open(take_fd(&fd), &paths->stamp, &arena)
                                    : NULL;

    return index && debug_index_verify(index);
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

static bool make(const struct index_folder *folder, const struct index_paths *paths)
{
    CLEANUP(whole_file_deinit) struct whole_file file = {0};

    return whole_file_open(&file, paths->index, FILE_DISPOSABLE) &&
           make_in_sandbox(folder, fileno(file.stream)) &&
           (!folder->is_shared ||
            (fchmod(fileno(file.stream), 0644) == 0 && chmod(folder->path, 0711) == 0)) &&
           whole_file_commit(&file);
}

int main(int argc, char **argv)
{
    struct index_paths paths;

    if (argc != 4 || !index_paths_init(&paths, argv[1], STDIN_FILENO)) {
        complain("this program is for inquest to run");
        return EXIT_USAGE;
    }
    struct index_folder folder = {argv[1], (unsigned)strtoul(argv[2], NULL, 10),
                                  strcmp(argv[3], "shared") == 0};
    signal(SIGCHLD, SIG_DFL);
    /* Makers take turns, so that only one unfinished index at a time is beyond the limit. */
    AUTO_CLOSE int lock = open_private_folder(folder.path);
    if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) != 0 ||
        !(has_sound_index(&paths) || make(&folder, &paths)))
        return EXIT_FAILURE;
    unlink(paths.meetings);
    index_folder_trim(&folder);
    return EXIT_SUCCESS;
}
