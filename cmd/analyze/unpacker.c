#include "cmd/analyze/unpacker.h"

#include "cmd/common/messages.h"
#include "cmd/common/peek.h"
#include "cmd/common/progress.h"
#include "cmd/isolate/helper_program.h"
#include "lib/base/clock.h"
#include "lib/base/io.h"
#include "lib/input/spill_file.h"
#include "report/json_read.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* The unpacker has the pipe's other end, and writes nothing to it. */
static void show_progress_until_hang_up(int pipe, int output)
{
    static const double seconds_between_looks = 0.2;
    struct stat status;

    while (!helper_await_output(pipe, clock_seconds() + seconds_between_looks) &&
           fstat(output, &status) == 0)
        progress_show("Unpacking", PROGRESS_BYTES, (uint64_t)status.st_size, PROGRESS_NO_TOTAL);
    progress_clear();
}

static bool run_unpacker(const char *const *argv, int output)
{
    struct sigaction before;
    int status = -1, ends[2];

    if (pipe(ends) != 0) {
        complain("an archive could not be read: %m");
        return false;
    }
    /* If it is ignored there is no exit status, but the command of `run` must inherit it as it is.
     */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before);
    pid_t unpacker = helper_spawn("unpack", (char *const *)argv, output);
    close(ends[1]);
    show_progress_until_hang_up(ends[0], output);
    close(ends[0]);
    if (unpacker > 0)
        TEMP_FAILURE_RETRY(waitpid(unpacker, &status, 0));
    sigaction(SIGCHLD, &before, NULL);
    if (unpacker > 0 && !WIFEXITED(status))
        complain("an archive could not be read: its reader died");
    return status == 0;
}

bool unpack_search_archives(struct analysis *analysis)
{
    AUTO_FREE const char **argv = calloc(analysis->search.count + 3, sizeof *argv);
    size_t folders = 0, archives = 0;
    struct stat status;

    if (!argv) {
        complain("out of memory");
        return false;
    }
    argv[0] = "inquest";
    argv[1] = "binaries";
    ARRAY_FOR_EACH (path, &analysis->search)
        if (*path && stat(*path, &status) == 0 &&
            (S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode)))
            argv[2 + archives++] = *path;
        else
            analysis->search.items[folders++] = *path;
    analysis->search.count = folders;
    if (!archives)
        return true;
    if (!binary_store_create(&analysis->searched)) {
        complain("%s must be unpacked, but no temporary file could be made (set TMPDIR)", argv[2]);
        return false;
    }
    if (!run_unpacker(argv, analysis->searched.fd))
        return false;
    binary_store_refresh(&analysis->searched);
    return true;
}

int unpack_zipped_crash(const char *path, json_object **description)
{
    uint8_t magic[4];

    if (peek_file(path, magic, sizeof magic) != sizeof magic || memcmp(magic, "PK\3\4", 4) != 0)
        return -1;
    AUTO_CLOSE int fd = temporary_file_create();
    if (fd < 0 || !run_unpacker((const char *[]){"inquest", "crash", path, NULL}, fd))
        return -1;
    uint64_t core_size, end = (uint64_t)lseek(fd, -(off_t)sizeof core_size, SEEK_END);
    if (read_at(fd, &core_size, sizeof core_size, end) != sizeof core_size || core_size >= end)
        return -1;
    AUTO_FREE char *text = malloc(end - core_size);
    struct inquest_error ignored;
    *description =
        text ? json_parse(text, read_at(fd, text, end - core_size, core_size), &ignored) : NULL;
    return *description && ftruncate(fd, (off_t)core_size) == 0 && lseek(fd, 0, SEEK_SET) == 0
               ? take_fd(&fd)
               : -1;
}
