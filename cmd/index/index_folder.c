#include "cmd/index/index_folder.h"

#include "cmd/isolate/helper_program.h"
#include "lib/base/clock.h"
#include "lib/base/folder.h"
#include "lib/base/folder_quota.h"
#include "lib/base/io.h"
#include "lib/dwarf/index/index_file.h"
#include "lib/elf/file_stamp.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

/* Making an index takes about as long as so many analyses without one. */
enum { MEETINGS_THAT_PAY = 3 };
enum { MAX_FILES = 4096 };

bool index_paths_init(struct index_paths *paths, const char *folder, int file)
{
    struct stat status;

    if (fstat(file, &status) != 0)
        return false;
    paths->stamp = file_stamp_of(&status);
    struct index_name name = index_name(&paths->stamp);
    return snprintf(paths->index, PATH_MAX, "%s/%s" INDEX_SUFFIX, folder, name.text) < PATH_MAX &&
           snprintf(paths->meetings, PATH_MAX, "%s/%s" MEETINGS_SUFFIX, folder, name.text) <
               PATH_MAX;
}

static bool describe_file(void *context, struct quota_file *file, const struct stat *status)
{
    const struct folder_quota *quota = context;
    const char *dot = strrchr(file->name, '.');

    /* A least size bounds the number of files too. */
    file->size = MAX(file->size, quota->limit / MAX_FILES);
    file->time = MAX(file->time, nanoseconds(status->st_atim));
    return dot && (strcmp(dot, INDEX_SUFFIX) == 0 || strcmp(dot, MEETINGS_SUFFIX) == 0);
}

void index_folder_trim(const struct index_folder *folder)
{
    struct folder_quota quota = {(uint64_t)folder->limit_mib << 20, .describe = describe_file,
                                 .context = &quota};
    AUTO_CLOSE int fd = open_private_folder(folder->path);

    if (fd >= 0)
        folder_quota_enforce(&quota, fd);
}

/* Each of several runs at once gets a count of its own. If the maker fails or is killed, the count
 * goes on, and it is tried again each time that the count has doubled. */
bool index_count_meeting(const struct index_folder *folder, int file)
{
    struct index_paths paths;

    if (!folder->limit_mib || !index_paths_init(&paths, folder->path, file) ||
        !make_private_folder(folder->path))
        return false;
    AUTO_CLOSE int parent = open_private_folder(folder->path);
    AUTO_CLOSE int fd =
        parent < 0
            ? -1
            : open(paths.meetings,
                   O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    off_t count = fd >= 0 && is_within_file_limit(paths.stamp.size) && write(fd, "+", 1) == 1
                      ? lseek(fd, 0, SEEK_CUR)
                      : 0;

    if (count == 1)
        index_folder_trim(folder);
    return count > 0 && count % MEETINGS_THAT_PAY == 0 && powerof2(count / MEETINGS_THAT_PAY);
}

pid_t index_fork(int input)
{
    pid_t child = fork();
    sigset_t none;

    if (child != 0)
        return child;
    /* Whoever reads our output must not have to wait for the maker's end. */
    int nothing = open("/dev/null", O_RDWR);
    if (dup2(input < 0 ? nothing : input, STDIN_FILENO) < 0 || dup2(nothing, STDOUT_FILENO) < 0 ||
        dup2(nothing, STDERR_FILENO) < 0 || close_range(STDERR_FILENO + 1, ~0U, 0) != 0)
        _exit(EXIT_FAILURE);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    return 0;
}

_Noreturn void index_execute_maker(const struct index_folder *folder)
{
    char limit[16];

    snprintf(limit, sizeof limit, "%u", folder->limit_mib);
    clearenv();
    helper_execute("index", (char *[]){"inquest-index", (char *)folder->path, limit,
                                       folder->is_shared ? "shared" : "private", NULL});
    _exit(EXIT_FAILURE);
}

void index_note_meeting(const struct index_folder *folder, int file)
{
    pid_t child = index_count_meeting(folder, file) ? index_fork(file) : -1;

    if (child == 0)
        index_execute_maker(folder);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
}
