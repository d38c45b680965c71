/* inquest-fetch executable|debuginfo BUILD_ID [CACHE]: gets a file from debuginfod, and writes
 * fetch messages. If there is no file, the exit status is the reason, as an errno value. */
#include "cmd/analyze/fetch_message.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static volatile sig_atomic_t is_stopping;
static struct rlimit open_files;

static void on_signal(int number)
{
    (void)number;
    is_stopping = 1;
}

static void send_message(long done, long total, const char *path)
{
    struct fetch_message message = {done > 0 ? done : 0, total > 0 ? total : 0};

    snprintf(message.path, sizeof message.path, "%s", path);
    (void)!write(STDOUT_FILENO, &message, sizeof message);
}

/* libdebuginfod removes a partial download only if this callback cancels it. Version 0.188 then
 * creates a file in its cache to say that no server has it, and believes that for ten minutes. The
 * limit of zero open files prevents that. */
static int on_progress(debuginfod_client *client, long done, long total)
{
    if (is_stopping)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, open_files.rlim_max});
    else if (debuginfod_get_url(client))
        send_message(done, total, "");
    else /* no server has answered yet, and the numbers are no bytes */
        send_message(0, 0, "");
    return is_stopping;
}

int main(int argc, char **argv)
{
    char *path = NULL;

    if (argc < 3)
        return EINVAL;
    if (argc > 3)
        setenv("DEBUGINFOD_CACHE_PATH", argv[3], 1);
    getrlimit(RLIMIT_NOFILE, &open_files);
    signal(SIGTERM, on_signal);
    signal(SIGINT, on_signal);
    /* A file size limit is then a failed write, as a full disk is. */
    signal(SIGXFSZ, SIG_IGN);
    debuginfod_client *client = debuginfod_begin();
    if (!client)
        return ENOMEM;
    debuginfod_set_progressfn(client, on_progress);
    /* A length of 0 says that the build-id is in hex. */
    int fd = (strcmp(argv[1], "executable") == 0
                  ? debuginfod_find_executable
                  : debuginfod_find_debuginfo)(client, (unsigned char *)argv[2], 0, &path);
    setrlimit(RLIMIT_NOFILE, &open_files);
    if (fd >= 0) {
        send_message(0, 0, path);
        close(fd);
    }
    free(path);
    debuginfod_end(client);
    return fd >= 0 ? EXIT_SUCCESS : -fd;
}
