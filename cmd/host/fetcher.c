#include "cmd/host/fetcher.h"

#include "cmd/host/clock.h"
#include "cmd/host/helper.h"
#include "report/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

/* The helper prints the path of the file in the client's cache. libdebuginfod's own time-outs do
 * not cover connecting, so the deadline is kept by killing it. */
static int run_helper(struct fetcher *fetcher, char *const *argv)
{
    double start = clock_seconds();
    char path[PATH_MAX] = "";
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    AUTO_CLOSE int answer = ends[0];
    pid_t helper = helper_spawn("fetch", argv, ends[1]);
    close(ends[1]);
    if (helper < 0)
        return -1;
    struct pollfd wait = {answer, POLLIN, 0};
    int ready;
    do {
        double left = fetcher->seconds - fetcher->spent - (clock_seconds() - start);
        ready = poll(&wait, 1, left > 0 ? (int)(1000 * left) : 0);
    } while (ready < 0 && errno == EINTR);
    fetcher->timed_out = ready <= 0;
    bool answered = ready > 0 && read(answer, path, sizeof path - 1) > 0;
    kill(helper, SIGKILL);
    waitpid(helper, NULL, 0);
    fetcher->spent += clock_seconds() - start;
    return answered ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

int fetcher_get(struct fetcher *fetcher, enum inquest_artifact artifact, const char *build_id)
{
    const char *temporary = getenv("TMPDIR");
    char cache[PATH_MAX];
    char *argv[] = {"inquest-fetch",
                    artifact == INQUEST_ARTIFACT_EXECUTABLE ? "executable" : "debuginfo",
                    (char *)build_id, fetcher->no_cache ? cache : NULL, NULL};

    snprintf(cache, sizeof cache, "%s/inquest-XXXXXX",
             temporary && *temporary ? temporary : "/var/tmp");
    if (fetcher->timed_out || (fetcher->no_cache && !mkdtemp(cache)))
        return -1;
    int fd = run_helper(fetcher, argv);
    if (fetcher->no_cache)
        nftw(cache, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return fd;
}
