#include "cmd/isolate/helper_program.h"

#include "cmd/common/messages.h"
#include "lib/base/cleanup.h"
#include "lib/base/clock.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <spawn.h>
#include <string.h>

static const char *helper_path(const char *name, char path[PATH_MAX])
{
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    int folder = self ? (int)(basename(self) - self) : 0;

    snprintf(path, PATH_MAX, "%.*sinquest-%s", folder, self ? self : "", name);
    if (!self || access(path, X_OK) != 0)
        snprintf(path, PATH_MAX, "%.*s../libexec/inquest/inquest-%s", self ? folder : 9,
                 self ? self : "/usr/bin/", name);
    return path;
}

void helper_execute(const char *name, char *const *argv)
{
    char path[PATH_MAX];

    execv(helper_path(name, path), argv);
    complain("cannot run %s: %m", path);
}

pid_t helper_spawn(const char *name, char *const *argv, int output)
{
    posix_spawn_file_actions_t actions;
    char path[PATH_MAX];
    pid_t child;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    int failure = posix_spawn(&child, helper_path(name, path), &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        complain("cannot run %s: %s", path, strerror(failure));
    return failure ? -1 : child;
}

bool helper_await_output(int fd, double deadline)
{
    double left = deadline - clock_seconds();
    struct pollfd output = {fd, POLLIN};

    return TEMP_FAILURE_RETRY(poll(&output, 1, left > 0 ? (int)(1000 * left) + 1 : 0)) > 0;
}
