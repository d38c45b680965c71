#include "cmd/hook/indexes.h"

#include "cmd/hook/container/host_paths.h"
#include "cmd/hook/file_user.h"
#include "cmd/hook/state.h"
#include "cmd/index/index_folder.h"
#include "cmd/isolate/sandbox.h"
#include "lib/base/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

enum { MAX_SUGGESTIONS = 16, OPENING_SECONDS = 1 };

int hook_indexes_open(const char *state_folder)
{
    AUTO_CLOSE int fd =
        open(state_path(state_folder, "indexes").text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct stat status;

    return fd >= 0 && is_writable_only_by(fd, geteuid(), &status) ? take_fd(&fd) : -1;
}

/* A hook that is not root's takes its own user's files too. */
bool file_may_have_shared_index(const struct stat *status)
{
    return (status->st_uid == 0 || status->st_uid == getuid()) &&
           (status->st_mode & (S_IROTH | S_IWGRP | S_IWOTH)) == S_IROTH;
}

static int open_public_file(const char *path)
{
    struct stat status;

    if (geteuid() == 0 && setgroups(0, NULL) != 0)
        return -1;
    file_user_set(NOBODY, NOBODY);
    AUTO_CLOSE int found = open(path, O_PATH | O_CLOEXEC);
    int fd = fstat(found, &status) == 0 && file_may_have_shared_index(&status)
                 ? reopen_regular(found)
                 : -1;
    file_user_reset();
    return fd;
}

/* False if opening the path hung, as it can on a network's file system. */
static bool note_meeting(const struct index_folder *folder, const char *path)
{
    pid_t child = index_fork(-1);
    int status = 0;

    if (child == 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(OPENING_SECONDS);
        int file = open_public_file(path);
        alarm(0);
        if (file >= 0 && index_count_meeting(folder, file) && dup2(file, STDIN_FILENO) >= 0)
            index_execute_maker(folder);
        _exit(EXIT_SUCCESS);
    }
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child &&
           !WIFSIGNALED(status);
}

void hook_indexes_suggest(const char *state_folder, unsigned limit_mib, json_object *paths)
{
    struct state_path place = state_path(state_folder, "indexes");
    struct index_folder folder = {place.text, limit_mib, .is_shared = true};

    for (size_t i = 0; limit_mib && i < MIN(json_count(paths), MAX_SUGGESTIONS); i++)
        if (!note_meeting(&folder, json_text_at(paths, i)))
            return;
}
