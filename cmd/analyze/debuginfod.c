#include "cmd/analyze/debuginfod.h"

#include "cmd/analyze/fetch_message.h"
#include "cmd/common/messages.h"
#include "cmd/common/progress.h"
#include "cmd/isolate/helper_program.h"
#include "lib/base/array.h"
#include "lib/base/cleanup.h"
#include "lib/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* libdebuginfod looks for a cancellation once a second. */
static const double seconds_to_clean_up = 1.5;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

/* A file that no server has is nothing to complain of: the report says what is missing. */
static void complain_once(struct debuginfod *debuginfod, int reason)
{
    if (reason == ENOENT || reason == debuginfod->last_complaint)
        return;
    debuginfod->last_complaint = reason;
    complain("cannot fetch files from debuginfod: %s; DEBUGINFOD_VERBOSE=1 shows more",
             reason == ECONNREFUSED
                 ? "the connection was refused, or the certificate is not trusted"
                 : strerror(reason));
}

/* False if the deadline passes before the helper has given a path or ended. */
static bool await_path(int pipe, double deadline, struct fetch_message *message)
{
    while (clock_seconds() < deadline && helper_await_output(pipe, deadline)) {
        if (read(pipe, message, sizeof *message) != sizeof *message || *message->path)
            return true;
        progress_show("Downloading from debuginfod", PROGRESS_BYTES, message->done,
                      message->total ?: PROGRESS_NO_TOTAL);
    }
    return false;
}

/* The helper gives the path of the file in the client's cache. libdebuginfod's own time-outs do
 * not cover connecting, so the deadline is kept from here. */
static int run_helper(struct debuginfod *debuginfod, char *const *argv)
{
    double start = clock_seconds();
    struct fetch_message message = {0};
    int ends[2], status = 0;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    AUTO_CLOSE int answer = ends[0];
    pid_t helper = helper_spawn("fetch", argv, ends[1]);
    close(ends[1]);
    if (helper < 0)
        return -1;
    debuginfod->helper = helper;
    debuginfod->timed_out =
        !await_path(answer, start + debuginfod->seconds - debuginfod->spent, &message);
    if (debuginfod->timed_out) {
        debuginfod->has_ever_timed_out = true;
        kill(helper, SIGTERM);
        if (!await_path(answer, clock_seconds() + seconds_to_clean_up, &(struct fetch_message){0}))
            kill(helper, SIGKILL);
    }
    progress_clear();
    debuginfod->helper = 0;
    TEMP_FAILURE_RETRY(waitpid(helper, &status, 0));
    debuginfod->is_not_there =
        !debuginfod->timed_out && WIFEXITED(status) && WEXITSTATUS(status) == ENOENT;
    debuginfod->spent += clock_seconds() - start;
    if (!debuginfod->timed_out && WIFEXITED(status) && WEXITSTATUS(status))
        complain_once(debuginfod, WEXITSTATUS(status));
    return *message.path ? open(message.path, O_RDONLY | O_CLOEXEC) : -1;
}

/* libdebuginfod has no call that searches only its cache, so this looks in the folders that its
 * manual names. An empty file there means that no server had it. */
static int open_downloaded(const char *kind, const char *build_id)
{
    static const struct {
        const char *variable, *folder;
    } caches[] = {{"DEBUGINFOD_CACHE_PATH", ""},
                  {"HOME", "/.debuginfod_client_cache"},
                  {"XDG_CACHE_HOME", "/debuginfod_client"},
                  {"HOME", "/.cache/debuginfod_client"}};
    char path[PATH_MAX];
    struct stat status;

    for (size_t i = 0; i < LENGTH(caches); i++) {
        const char *base = getenv(caches[i].variable);
        if (!base || !*base)
            continue;
        snprintf(path, sizeof path, "%s%s/%s/%s", base, caches[i].folder, build_id, kind);
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size)
            return open(path, O_RDONLY | O_CLOEXEC);
    }
    return -1;
}

bool debuginfod_has_servers(void)
{
    const char *servers = getenv("DEBUGINFOD_URLS");

    return servers && servers[strspn(servers, " \t\r\n")];
}

void debuginfod_interrupt(const struct debuginfod *debuginfod)
{
    pid_t helper = debuginfod->helper;

    if (helper)
        kill(helper, SIGKILL);
}

int debuginfod_fetch(struct debuginfod *debuginfod, enum inquest_artifact artifact,
                     const char *build_id)
{
    const char *temporary = getenv("TMPDIR");
    char cache[PATH_MAX];
    char *argv[] = {"inquest-fetch",
                    artifact == INQUEST_ARTIFACT_EXECUTABLE ? "executable" : "debuginfo",
                    (char *)build_id, debuginfod->no_cache ? cache : NULL, NULL};

    snprintf(cache, sizeof cache, "%s/inquest-XXXXXX",
             temporary && *temporary ? temporary : "/var/tmp");
    if (debuginfod->timed_out || debuginfod->is_cancelled) {
        int fd = debuginfod->no_cache ? -1 : open_downloaded(argv[1], build_id);
        debuginfod->was_refused |= fd < 0 && debuginfod->is_cancelled;
        return fd;
    }
    if (debuginfod->no_cache && !mkdtemp(cache))
        return -1;
    int fd = run_helper(debuginfod, argv);
    debuginfod->was_refused |= fd < 0 && debuginfod->is_cancelled;
    if (debuginfod->no_cache)
        nftw(cache, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return fd;
}
