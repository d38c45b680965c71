/* The container and the systemd unit that a control group's path names. */
#pragma once

#include <stdbool.h>

struct container {
    const char *runtime;
    char id[256];
};

/* `cgroup` may be NULL. */
bool cgroup_container(const char *cgroup, struct container *container);

/* The outermost service or scope, or with `of_user` the one under a user's manager. A copy to free,
 * or NULL. */
char *cgroup_unit(const char *cgroup, bool of_user);
